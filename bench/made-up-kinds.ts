import type { Definition } from "../src/kinds/definition.ts";
import { upjetDialects } from "../src/kinds/shared/dialects.ts";
import { fields, text } from "../src/manifests/field-schemas.ts";

/** Kinds that can be listed and validated, with three or four apiVersions each. They only fill the index, and cannot be run. */
export function madeUpDefinitions(service: string, count: number): Definition[] {
  return Array.from({ length: count }, (_, at): Definition => {
    const name = `${service}.Resource${at}Of${service}`;
    return {
      name,
      backEnd: "native",
      testedBy: [],
      dialects: upjetDialects({
        target: name,
        versions: at % 2 === 0 ? ["v1beta1", "v1beta2"] : ["v1beta1"],
        fields: () => fields({ name: text.describe("Its name.") }),
        translate: ({ merged }) => ({ spec: merged, initial: merged, unresolved: [], links: { provides: [] } }),
      }),
      calls: {},
      implementation: () => {
        throw new Error(`${name} is made up`);
      },
    };
  });
}
