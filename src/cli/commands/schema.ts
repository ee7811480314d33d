import { describeField } from "../../kinds/descriptions.ts";
import { catalogueWith } from "../../kinds/registry.ts";
import { editorSchemaOf } from "../../manifests/json-schema.ts";
import { customKindsOf } from "../../stack/plugins.ts";
import { EXIT, type Options } from "../options.ts";
import { printJson } from "../terminal.ts";

export async function printSchema(options: Options): Promise<number> {
  const catalogue = catalogueWith(await customKindsOf(options));
  printJson(editorSchemaOf([...catalogue.dialects, ...catalogue.configs], describeField));
  return EXIT.done;
}
