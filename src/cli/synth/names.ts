// A cluster takes a new name for a new resource, and deletes the resource of an object that is pruned. So a name that
// evenkeel chose, and that may differ in the next `synth`, must not be able to cause a deletion.

import { OBJECT_NAME } from "../../kinds/shared/import/names.ts";
import { PROTECT } from "../../manifests/annotations.ts";
import type { Diagnostic } from "../../manifests/diagnostic.ts";
import type { Described, Source } from "../../manifests/sources.ts";
import { mappingIn } from "../../model/json.ts";

const nameOf = ({ value }: Described): string => String(mappingIn(value, "metadata").name);
const isRenamed = (one: Described): boolean => one.given !== undefined && one.given.name !== nameOf(one);
const givenKeyOf = ({ given }: Described): string => `${given?.namespace}/${given?.name}`;

/** Once its name is no longer shared, an offline `synth` cannot know that the object ever had another. */
export function withRenamedProtected(source: Source): Source {
  const described = source.described?.map((one) => {
    if (!isRenamed(one)) return one;
    const value = structuredClone(one.value);
    const metadata = mappingIn(value, "metadata");
    metadata.annotations = { ...mappingIn(metadata, "annotations"), [PROTECT]: "true" };
    return { ...one, value };
  });
  return { ...source, described };
}

/** What could go wrong once the programs' objects are in a cluster. `hasRecords` says that its records were read. */
export function checkNames(programs: readonly Source[], hasRecords: boolean): Diagnostic[] {
  const objects = programs.flatMap(({ described = [] }) => described).filter(({ fieldsAt }) => fieldsAt);
  const kept = new Set(objects.filter((one) => !isRenamed(one)).map(givenKeyOf));
  return objects.flatMap((one): Diagnostic | [] => {
    const { file, line } = one;
    const [name, given] = [nameOf(one), one.given?.name ?? nameOf(one)];
    if (isRenamed(one) && !hasRecords && !kept.has(givenKeyOf(one))) {
      const message = `the name "${given}" is shared, and synth cannot tell which of the resources a cluster has under it. Pass --cluster, or name this one "${name}" unless it is that resource.`;
      return { severity: "error", file, line, message };
    }
    const warning = (message: string): Diagnostic => ({ severity: "warning", file, line, message });
    if (!OBJECT_NAME.test(name))
      return warning(`Kubernetes refuses the name "${given}". Use lower-case letters, digits, dots and hyphens.`);
    if (!isRenamed(one)) return [];
    return warning(
      `"${given}" is printed as "${name}", with ${PROTECT}, so that a later change of name cannot delete its resource. To keep this name for good, and go without the protection, give it in the program.`,
    );
  });
}
