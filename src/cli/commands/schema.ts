import { loadCatalogue } from "../../kinds/catalogue/on-demand.ts";
import { editorSchemaOf } from "../../manifests/json-schema.ts";
import { customKindsOf } from "../../stack/plugins.ts";
import { EXIT, type Options } from "../options.ts";
import { printJson } from "../terminal.ts";

export async function printSchema(options: Options): Promise<number> {
  const catalogue = await loadCatalogue(await customKindsOf(options), () => true);
  printJson(editorSchemaOf([...catalogue.dialects, ...catalogue.configs]));
  return EXIT.done;
}
