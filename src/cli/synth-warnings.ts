import type { Diagnostic } from "../manifests/diagnostic.ts";
import type { Described, Source } from "../manifests/sources.ts";
import { mappingIn } from "../model/json.ts";

/** A DNS subdomain. The command line takes capitals and underscores too. */
const KUBERNETES_NAME = /^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;

function problemOf({ value, given }: Described, hasRecords: boolean): string | undefined {
  const name = String(mappingIn(value, "metadata").name);
  if (!KUBERNETES_NAME.test(name))
    return `Kubernetes refuses the name "${given?.name ?? name}". Use lower-case letters, digits, dots and hyphens.`;
  if (hasRecords || !given || given.name === name) return undefined;
  return (
    `the name "${given.name}" is shared, so this object is named "${name}". That can change as resources come and go, and ` +
    "a cluster takes a new name for a new resource. Pass --cluster to keep the names that are in use, or give this one a name of its own."
  );
}

/** What could go wrong once the programs' objects are in a cluster. `hasRecords` says that its records were read. */
export function namingWarnings(programs: readonly Source[], hasRecords: boolean): Diagnostic[] {
  return programs
    .flatMap(({ described = [] }) => described)
    .filter(({ fieldsAt }) => fieldsAt)
    .flatMap((one) => {
      const message = problemOf(one, hasRecords);
      return message === undefined ? [] : { severity: "warning", file: one.file, line: one.line, message };
    });
}
