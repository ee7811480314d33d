// A field that is not text cannot hold a placeholder. While its value is not known the spec lacks it, and so the kind
// plans to reset it. That is never sent, and must not be shown either.

import { type Resource, unknownInputs } from "../../model/resource.ts";
import type { Change } from "../../model/step.ts";
import { isKnown, isPlaceholder, isWithinPath, parseValuePath, valueAt } from "../../model/values.ts";

export function withUnknownFields(changes: readonly Change[], resource: Resource | undefined): readonly Change[] {
  const unknown = unknownInputs(resource).flatMap(({ field }) => {
    const placeholder = valueAt(resource?.manifest.spec, ["forProvider", ...(parseValuePath(field) ?? [])]);
    return isPlaceholder(placeholder) ? { field, placeholder } : [];
  });
  return changes.map((change) => {
    const found = unknown.find(({ field }) => isWithinPath(change.path, field));
    return found && isKnown(change.to) ? { ...change, to: found.placeholder } : change;
  });
}
