"""One module for each part of the dashboard. Handlers only translate, as those of the API do."""
