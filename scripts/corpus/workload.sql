-- Exercises SQLite's parser, planner, b-trees, pager and functions. The output is deterministic.
PRAGMA page_size = 1024;
PRAGMA cache_size = 20;
PRAGMA auto_vacuum = FULL;
PRAGMA foreign_keys = ON;

CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE UNIQUE, region INT, spent INT DEFAULT 0);
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INT REFERENCES customer ON DELETE CASCADE,
                  cents INT CHECK (cents >= 0), day TEXT, note BLOB);
CREATE INDEX sale_by_customer ON sale(customer, cents DESC);
CREATE INDEX large_sale ON sale(substr(day, 1, 7)) WHERE cents > 50000;
CREATE TRIGGER spend AFTER INSERT ON sale BEGIN
  UPDATE customer SET spent = spent + new.cents WHERE id = new.customer;
END;

WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 500)
INSERT INTO customer(id, name, region)
SELECT i, printf('%s-%04x', char(65 + i % 26, 224 + i % 20), i * 7919), i * i % 11 FROM n;
WITH RECURSIVE r(i, x) AS (
  VALUES (1, 42) UNION ALL SELECT i + 1, x * 48271 % 2147483647 FROM r WHERE i < 20000)
INSERT INTO sale
SELECT x << (i % 32), 1 + x % 500, x % 99991, date('2000-01-01', (x % 9000) || ' days'),
       zeroblob(iif(i % 100, x % 40, x % 9000))
FROM r WHERE true ON CONFLICT DO UPDATE SET cents = cents + 1;
ANALYZE;

SELECT region, count(*), sum(cents), round(avg(cents), 3), min(day), max(name), total(length(note))
FROM customer JOIN sale ON sale.customer = customer.id GROUP BY region HAVING count(*) > 1 ORDER BY 3;
SELECT name, spent, rank() OVER w, ntile(7) OVER w, lag(spent) OVER w,
       sum(spent) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)
FROM customer WINDOW w AS (PARTITION BY region ORDER BY spent DESC, id) ORDER BY id LIMIT 100 OFFSET 17;
SELECT strftime('%Y %W %j %w', day), julianday(day), unixepoch(day, 'start of month', '+13 months')
FROM sale WHERE cents > 50000 AND substr(day, 1, 7) BETWEEN '2004-02' AND '2004-03' ORDER BY id;
SELECT c.id, count(s.id) FROM customer c LEFT JOIN sale s ON s.customer = c.id AND s.cents < 900
WHERE c.name LIKE 'a%' OR c.name GLOB '[X-Z]?-*f' GROUP BY 1;
SELECT customer FROM sale WHERE cents % 97 = 0
INTERSECT SELECT id FROM customer WHERE region IN (1, 3, 9) EXCEPT SELECT 7 ORDER BY 1;

CREATE TABLE corner(v PRIMARY KEY) WITHOUT ROWID;
INSERT INTO corner VALUES (0), (1), (-1), (63), (64), (127), (128), (-129), (32768), (8388608),
  (2147483648), (140737488355328), (9223372036854775807), (-9223372036854775808), (0.5), (-1e300),
  ('12abc'), ('größe'), (x'3132');
SELECT quote(a.v), quote(b.v), a.v + b.v, a.v - b.v, a.v * b.v, a.v / b.v, a.v % b.v, a.v << b.v,
       a.v >> b.v, a.v & ~b.v, a.v < b.v, quote(substr('peephole', a.v, b.v))
FROM corner a, corner b ORDER BY a.v, b.v;
SELECT hex(v), CAST(v AS INT), printf('%,d %10.3e %o %.5s', v, v, v, v), unicode(v), upper(v) FROM corner;
SELECT fullkey, type, atom FROM json_tree(jsonb_set('{"a":[1,2.5e3,"\u00e9"],"b":null}', '$.a[#]',
  (SELECT json_group_object(name, spent) FROM customer WHERE id < 30)));

SAVEPOINT trial;
DELETE FROM customer WHERE region < 5;
SELECT count(*), sum(cents) FROM sale;
ROLLBACK TO trial;
RELEASE trial;
UPDATE sale SET note = note || day WHERE id % 3 = 0;
DELETE FROM sale WHERE cents % 2;
ALTER TABLE sale RENAME COLUMN cents TO amount;
VACUUM;
SELECT count(*), sum(amount), sum(length(CAST(note AS BLOB))) FROM sale;
SELECT sql FROM sqlite_schema ORDER BY name;
PRAGMA page_count;
PRAGMA integrity_check;
