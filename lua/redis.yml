# The globals that Redis gives a script, for selene.
globals:
  ARGV:
    any: true
  KEYS:
    any: true
  cjson:
    any: true
  cmsgpack:
    any: true
  modules: # From the loader in inventory/engine/scripts.py.
    any: true
  redis:
    any: true
