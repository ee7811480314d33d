// "evenkeel" itself: the library, and a namespace of classes for each of evenkeel's own groups.

import { catalogue } from "../../../src/kinds/registry.ts";
import type { ConfigDialect } from "../../../src/manifests/config-sources.ts";
import type { Dialect } from "../../../src/manifests/dialect.ts";
import type { Files } from "../files.ts";
import { ADDRESS, block, type ClassDeclaration, classOf, documented, namespaceOf, objectOf } from "../syntax.ts";
import { fieldsOf, offeredOutputsOf } from "./fields.ts";
import { fieldTypesOf, outputTypesOf } from "./types.ts";

type Own = Dialect | ConfigDialect;

const SHARED = "Input JsonInput ObjectOptions Output ProviderConfigRef ResourceOptions UntypedOutput".split(" ");

const groupOf = ({ apiVersion }: Own): string | undefined => /^(\w+)\.evenkeel\.dev\//.exec(apiVersion)?.[1];

/** The program's region can stand in for it. */
const needsRegion = (dialect: Own): boolean => fieldsOf(dialect).required?.includes("region") ?? false;

function resourceClassOf(dialect: Dialect, fields: string): ClassDeclaration {
  const { kind, description, initialParameters } = dialect;
  const options = initialParameters ? `ResourceOptions<${kind}Fields>` : 'Omit<ResourceOptions, "initial">';
  return {
    name: kind,
    doc: description?.replace(
      "crossplane.io/external-name, or else the object's name",
      "the option externalName, or else the name given here",
    ),
    implemented: "AnyResource",
    parameters: ["name: string", fields, `options?: ${options}`],
    members: [ADDRESS, ...outputTypesOf(offeredOutputsOf(dialect))],
  };
}

function configClassOf({ kind, description, namespaced }: ConfigDialect, fields: string): ClassDeclaration {
  const scope = namespaced ? "" : " It serves every namespace.";
  return {
    name: kind,
    doc: `${description}${scope}`,
    implemented: "ProviderConfigRef",
    parameters: ["name: string", fields, "options?: ObjectOptions"],
    members: [
      { name: "name", type: "string", doc: "The name by which resources refer to it." },
      { name: "kind", type: JSON.stringify(kind), doc: "Its kind." },
    ],
  };
}

function declarationsOf(dialect: Own): string[] {
  const { kind } = dialect;
  const isResource = "target" in dialect;
  const fields = fieldsOf(dialect);
  const required = fields.required?.filter((name) => name !== "region");
  const { members, nested } = fieldTypesOf(kind, { ...fields, required }, isResource);
  const mark = members.every(({ optional }) => optional) ? "?" : "";
  const declared = isResource
    ? resourceClassOf(dialect, `fields${mark}: ${kind}Fields`)
    : configClassOf(dialect, `spec${mark}: ${kind}Fields`);
  return [
    classOf(declared),
    documented(`The fields of {@link ${kind}}.`, `export interface ${kind}Fields ${objectOf(members)}`),
    ...namespaceOf(kind, nested),
  ];
}

function namespaceFileOf(dialects: readonly Own[]): string {
  const body = dialects.flatMap(declarationsOf).join("\n\n");
  // Cloud Control's own class is called Resource.
  const used = [...SHARED, "Resource as AnyResource"].filter((name) =>
    new RegExp(`\\b${name.split(" ").at(-1)}\\b`).test(body),
  );
  return `import type { ${used.join(", ")} } from "../index.js";\n\n${body}\n`;
}

function entryOf(dialect: Own): string {
  const { apiVersion, kind } = dialect;
  return `${kind}: ${"target" in dialect ? "resourceClass" : "configClass"}("${apiVersion}", "${kind}"${needsRegion(dialect) ? ", true" : ""}),`;
}

export function nativeModules(): Files {
  const all: Own[] = [...catalogue.dialects, ...catalogue.configs];
  const files: Files = {
    "index.d.ts": 'export * from "./types/index.js";\n',
    "index.js":
      'import { configClass, resourceClass } from "./chunks/constructors.js";\nexport * from "./chunks/library.js";\n',
  };
  for (const group of new Set(all.flatMap((dialect) => groupOf(dialect) ?? []))) {
    const dialects = all.filter((dialect) => groupOf(dialect) === group);
    files[`types/namespaces/${group}.d.ts`] = namespaceFileOf(dialects);
    files["index.d.ts"] += `export * as ${group} from "./types/namespaces/${group}.js";\n`;
    files["index.js"] += `export const ${group} = Object.freeze(${block(dialects.map(entryOf))});\n`;
  }
  return files;
}
