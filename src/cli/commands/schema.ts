import { loadCatalogue } from "../../kinds/catalogue/on-demand.ts";
import { editorSchemaOf } from "../../manifests/json-schema.ts";
import { customKindsOf } from "../../stack/input/plugins.ts";
import { projectJsonSchema } from "../../stack/project/schema.ts";
import { EXIT, type Options } from "../options.ts";
import { printJson } from "../terminal.ts";

export async function printSchema({
  plugin,
  project,
}: Pick<Options, "plugin"> & { readonly project?: boolean }): Promise<number> {
  const catalogue = project ? undefined : await loadCatalogue(await customKindsOf({ plugin }), () => true);
  printJson(catalogue ? editorSchemaOf([...catalogue.dialects, ...catalogue.configs]) : projectJsonSchema());
  return EXIT.done;
}
