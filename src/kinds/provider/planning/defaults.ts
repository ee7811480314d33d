import { isKnown } from "../../../model/values.ts";
import type { Instance } from "../../../tfplugin/client.ts";
import { DERIVED } from "../compare/changes.ts";
import type { Field, Fields } from "../compare/fields.ts";

/**
 * The provider plans a default for each argument that AWS has not returned, and an update would send those too, unseen.
 * So it is told that they have their defaults already.
 */
export function withPlannedDefaults(
  fields: Fields,
  prior: Instance,
  planned: Instance | undefined,
  isChanging: (field: Field) => boolean,
): Instance {
  const defaults = fields
    .filter((field) => !field.readOnly && !DERIVED.includes(field.key) && !isChanging(field))
    .map(({ key }) => [key, planned?.state[key]] as const)
    .filter(([, value]) => value !== undefined && value !== null && isKnown(value));
  return { ...prior, state: { ...prior.state, ...Object.fromEntries(defaults) } };
}
