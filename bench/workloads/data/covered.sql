CREATE TABLE covered_versions AS TABLE customer_versions;
ALTER TABLE covered_versions ADD PRIMARY KEY (id, valid_from) INCLUDE (valid_to, version_key);
VACUUM ANALYZE covered_versions;
