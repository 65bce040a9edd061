import { SQLSTATE } from '../connection/errors.js';

/**
 * The notes of `remand copy`, and what keeps a source from being used afterwards. Writes are stopped by triggers, which
 * also stop one that was waiting for a lock when the fence went up.
 */
export const FENCE = `
CREATE TABLE store.copies (id text PRIMARY KEY, state text NOT NULL, message text);

CREATE FUNCTION store.refuse_if_moved() RETURNS void LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE told text := (SELECT max(message) FROM store.copies);
BEGIN
  IF told IS NOT NULL THEN RAISE USING ERRCODE = '${SQLSTATE.moved}', MESSAGE = told; END IF;
END $$;

CREATE FUNCTION store.refuse_write() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE USING ERRCODE = '${SQLSTATE.moved}', MESSAGE = TG_ARGV[0];
END $$;

CREATE FUNCTION store.fence(tables text[], message text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE name text;
BEGIN
  FOREACH name IN ARRAY tables LOOP
    EXECUTE format('DROP TRIGGER IF EXISTS moved ON store.%I', name);
    CONTINUE WHEN message IS NULL;
    EXECUTE format('CREATE TRIGGER moved BEFORE INSERT OR UPDATE OR DELETE ON store.%I
                    EXECUTE FUNCTION store.refuse_write(%L)', name, message);
  END LOOP;
END $$`;
