import { describeField } from "../../kinds/descriptions.ts";
import { catalogue } from "../../kinds/registry.ts";
import { editorSchemaOf } from "../../manifests/json-schema.ts";
import { EXIT } from "../options.ts";
import { printJson } from "../terminal.ts";

export async function printSchema(): Promise<number> {
  printJson(editorSchemaOf([...catalogue.dialects, ...catalogue.configs], describeField));
  return EXIT.done;
}
