-- The demo's vocabulary: each view in the schema `vocabulary` becomes a file in Athena's layout.
CREATE SCHEMA vocabulary;

CREATE TABLE invented AS
SELECT 2000000000 + position AS id, * FROM codes WHERE status <> 'absent';

CREATE VIEW vocabulary.concept AS
SELECT id AS concept_id, name AS concept_name, domain AS domain_id, vocabulary AS vocabulary_id,
  class AS concept_class_id, if(standard, 'S', NULL) AS standard_concept, code AS concept_code,
  19700101 AS valid_start_date, 20991231 AS valid_end_date, NULL AS invalid_reason
FROM (
  SELECT id, name, domain, vocabulary, class, code, id <> 0 AS standard FROM omop_concepts
  UNION ALL
  SELECT id, name, domain, vocabulary,
    CASE WHEN status = 'ingredient' THEN 'Ingredient' WHEN domain = 'Drug' THEN 'Clinical Drug' ELSE domain END,
    code, status <> 'source'
  FROM invented)
ORDER BY id;

CREATE MACRO listed(code, codes) AS list_contains(string_split(codes, ' '), code);

CREATE TABLE links AS
SELECT concept_id AS source, concept_id AS target, 'Maps to' AS forward, 'Mapped from' AS backward
FROM vocabulary.concept WHERE standard_concept = 'S'
UNION ALL
SELECT source.id, target.id, 'Maps to', 'Mapped from'
FROM invented AS source JOIN invented AS target ON listed(target.code, source.maps_to)
UNION ALL
SELECT source.id, target.id, 'Maps to value', 'Value mapped from'
FROM invented AS source JOIN invented AS target ON target.code = source.maps_to_value;

CREATE VIEW vocabulary.concept_relationship AS
SELECT *, 19700101 AS valid_start_date, 20991231 AS valid_end_date, NULL AS invalid_reason
FROM (
  SELECT source AS concept_id_1, target AS concept_id_2, forward AS relationship_id FROM links
  UNION ALL SELECT target, source, backward FROM links)
ORDER BY ALL;

CREATE VIEW vocabulary.concept_ancestor AS
SELECT concept_id AS ancestor_concept_id, concept_id AS descendant_concept_id,
  0 AS min_levels_of_separation, 0 AS max_levels_of_separation
FROM vocabulary.concept WHERE standard_concept = 'S'
UNION ALL
SELECT ingredient.id, drug.id, 1, 1
FROM invented AS drug JOIN invented AS ingredient ON listed(ingredient.code, drug.ingredients)
ORDER BY ALL;

CREATE VIEW vocabulary.vocabulary AS
SELECT DISTINCT vocabulary_id, 'Demo stand-in for ' || vocabulary_id AS vocabulary_name,
  'Made up for the demo; not for research' AS vocabulary_reference,
  'Made-up demo data' AS vocabulary_version, 0 AS vocabulary_concept_id
FROM vocabulary.concept ORDER BY ALL;

CREATE VIEW vocabulary.domain AS
SELECT DISTINCT domain_id, domain_id AS domain_name, 0 AS domain_concept_id
FROM vocabulary.concept ORDER BY ALL;

CREATE VIEW vocabulary.concept_class AS
SELECT DISTINCT concept_class_id, concept_class_id AS concept_class_name, 0 AS concept_class_concept_id
FROM vocabulary.concept ORDER BY ALL;

CREATE VIEW vocabulary.relationship AS
SELECT forward AS relationship_id, forward AS relationship_name, 0 AS is_hierarchical, 0 AS defines_ancestry,
  backward AS reverse_relationship_id, 0 AS relationship_concept_id
FROM (SELECT forward, backward FROM links UNION SELECT backward, forward FROM links)
ORDER BY ALL;
