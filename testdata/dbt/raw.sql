CREATE SCHEMA raw;
CREATE TABLE raw.members (id int, first_name text, last_name text, "Card No" text, email text, joined_at timestamp, branch_code text, loaded_at timestamp);
CREATE TABLE raw.books_v2 (id int, isbn text, title text, tags text[], price_cents int, published date, loaded_at timestamp);
CREATE TABLE raw.loans (id int, member_id int, book_id int, channel text, lent_at timestamp, due_at timestamp, back_at timestamp, fine_cents int, waived_cents int, loaded_at timestamp);
CREATE TABLE raw.old_loans (id int, member_id int, book_id int, lent_at timestamp, clerk text);
CREATE TABLE raw.watermarks (model text, reached timestamp);
