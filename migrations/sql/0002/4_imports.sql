-- An import keeps its plan, which inventory/contract/plans.py describes, and can be listed.
ALTER TABLE inventory.imports
  ADD number bigint, -- Rises in the order in which they began.
  ADD started_ms bigint, -- These three are null if it began before this revision.
  ADD actor text,
  ADD outline bytea, -- JSON.
  ADD changed integer, -- These three are its report's.
  ADD skipped_count integer,
  ADD error_count integer;

UPDATE inventory.imports
SET number = earlier.number, changed = (body ->> 'changed')::integer,
  skipped_count = (body ->> 'skipped_count')::integer, error_count = (body ->> 'error_count')::integer
FROM (SELECT store_id, id, row_number() OVER (ORDER BY last_movement, id) AS number,
        convert_from(report, 'UTF8')::json AS body
      FROM inventory.imports) AS earlier
WHERE (imports.store_id, imports.id) = (earlier.store_id, earlier.id);

ALTER TABLE inventory.imports ALTER number SET NOT NULL;
ALTER TABLE inventory.imports ALTER number ADD GENERATED ALWAYS AS IDENTITY;
SELECT setval(pg_get_serial_sequence('inventory.imports', 'number'), max(number)) FROM inventory.imports;
CREATE INDEX imports_in_order ON inventory.imports (store_id, number);

CREATE TABLE inventory.import_chunks (
  store_id bigint,
  import_id text COLLATE "C",
  number integer,
  steps bytea NOT NULL, -- JSON.
  PRIMARY KEY (store_id, import_id, number)
);

-- The same for SKUs that look alike, as `folded` in inventory/sheets/cells.py gives it. The capitals
-- are spelled out, since `lower` knows only ASCII unless the server has a locale that may be absent.
-- Each letter is looked for among them all, which for long SKUs would hold up the store's commits.
ALTER TABLE inventory.skus ADD likeness text COLLATE "C" NOT NULL GENERATED ALWAYS AS (lower(CASE
  WHEN octet_length(sku) = length(sku) THEN sku
  ELSE translate(btrim(regexp_replace(regexp_replace(regexp_replace(normalize(sku, NFD),
      '[\u00ad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164'
      '\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff]', '', 'g'),
      '[\u00a0\u2000-\u200a\u202f\u205f\u3000]', ' ', 'g'), '[ßẞ]', 'ss', 'g')),
      CASE WHEN length(sku) > 48 THEN '' ELSE
      'µÆÐØÞĐĦĲĿŁŊŒŦſƁƂƄƆƇƉƊƋƎƏƐƑƓƔƖƗƘƜƝƟƢƤƦƧƩƬƮƱƲƳƵƷƸƼǄǅǇǈǊǋǤǱǲǶǷȜȠȢȤȺȻȽȾɁɃɄ'
      'ɅɆɈɊɌɎͰͲͶͿΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩςϏϐϑϕϖϘϚϜϞϠϢϤϦϨϪϬϮϰϱϴϵϷϹϺϽϾϿЂЄЅІЈЉЊЋ'
      'ЏАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯѠѢѤѦѨѪѬѮѰѲѴѸѺѼѾҀҊҌҎҐҒҔҖҘҚҜҞҠҢҤҦҨҪҬҮҰҲҴ'
      'ҶҸҺҼҾӀӃӅӇӉӋӍӔӘӠӨӶӺӼӾԀԂԄԆԈԊԌԎԐԒԔԖԘԚԜԞԠԢԤԦԨԪԬԮԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃՄՅՆՇՈՉՊ'
      'ՋՌՍՎՏՐՑՒՓՔՕՖỺỼỾⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩⅪⅫⅬⅭⅮⅯＡＢＣＤＥＦＧＨＩＪＫＬＭＮＯＰＱＲＳＴＵＶＷＸＹＺ' END,
      'μæðøþđħĳŀłŋœŧsɓƃƅɔƈɖɗƌǝəɛƒɠɣɩɨƙɯɲɵƣƥʀƨʃƭʈʊʋƴƶʒƹƽǆǆǉǉǌǌǥǳǳƕƿȝƞȣȥⱥȼƚⱦɂƀʉ'
      'ʌɇɉɋɍɏͱͳͷϳαβγδεζηθικλμνξοπρστυφχψωσϗβθφπϙϛϝϟϡϣϥϧϩϫϭϯκρθεϸϲϻͻͼͽђєѕіјљњћ'
      'џабвгдежзиклмнопрстуфхцчшщъыьэюяѡѣѥѧѩѫѭѯѱѳѵѹѻѽѿҁҋҍҏґғҕҗҙқҝҟҡңҥҧҩҫҭүұҳҵ'
      'ҷҹһҽҿӏӄӆӈӊӌӎӕәӡөӷӻӽӿԁԃԅԇԉԋԍԏԑԓԕԗԙԛԝԟԡԣԥԧԩԫԭԯաբգդեզէըթժիլխծկհձղճմյնշոչպ'
      'ջռսվտրցւփքօֆỻỽỿⅰⅱⅲⅳⅴⅵⅶⅷⅸⅹⅺⅻⅼⅽⅾⅿａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ')
  END)) STORED;

-- Its start, since decomposed letters can make it longer than an index entry. The sum keeps
-- this index from other queries, and other indexes from its own, however small the table was.
CREATE INDEX skus_alike ON inventory.skus (left(likeness, 255), (store_id + 0));
