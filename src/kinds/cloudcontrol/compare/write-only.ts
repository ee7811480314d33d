import type { Json } from "../../../model/json.ts";
import { coerce } from "../schema/coerce.ts";
import { hashOf } from "../schema/secrets.ts";
import { fieldOf } from "../schema/values.ts";
import { type Context, changed, kept, type Outcome, type Site, unverified } from "./outcome.ts";

/** A write-only value is compared with the hash of what was last sent, since no read can be trusted to show it. */
export function compareWriteOnly(site: Site, declared: Json, live: Json | undefined, context: Context): Outcome {
  const { shape, path } = site;
  const { secrets, ownership } = context;
  const sent = shape.is("createOnly") ? live : coerce(shape, declared);
  if (!secrets) return kept(sent);

  const stored = fieldOf(secrets.hashes, path);
  if (stored === hashOf(shape, path, declared, secrets.salt)) return kept(sent);
  if (stored !== undefined) return { ...changed(site, declared, declared), mend: () => sent };

  // With no hash, only a record that lacks the path shows that it has never been sent.
  const isNew = !ownership.isEmpty && !ownership.reaches(path) && !ownership.isInitial(path);
  if (!isNew || shape.is("createOnly")) return unverified(site, sent);
  return { ...changed(site, undefined, declared), mend: () => sent };
}
