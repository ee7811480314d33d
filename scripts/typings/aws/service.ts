// One "evenkeel/aws/SERVICE".

import type { Resource, SpecDatabase } from "@aws-cdk/service-spec-types";
import type { Files } from "../files.ts";
import { ADDRESS, classOf, documented, type Member, namespaceOf, objectOf } from "../syntax.ts";
import { summaryOf } from "./docs.ts";
import { outputsOf } from "./outputs.ts";
import { ResourceTypes } from "./types.ts";

const ID: Member = { name: "id", type: "evenkeel.Output<string>", doc: "Its Cloud Control identifier." };

/** What every module imports, under one name, since services have types called Input, Output, Resource and Tag. */
export const COMMON = `import type { Input } from "../../types/program/output.js";

export type * from "../../types/program/output.js";
export type * from "../../types/program/resource.js";

export interface Tag {
  /** Its key. */
  readonly Key: Input<string>;
  /** Its value. */
  readonly Value?: Input<string> | undefined;
}
`;

const classNameOf = ({ cloudFormationType }: Resource): string => cloudFormationType.replace(/.*::/, "");

function docOf({ cloudFormationType, documentation, primaryIdentifier = [] }: Resource): string {
  const [typeName, summary = ""] = [`\`${cloudFormationType}\``, summaryOf(documentation)];
  const warning = primaryIdentifier.length === 0 && "It has no identifier, so Cloud Control cannot provision it.";
  return [!summary.includes(typeName) && `${typeName}.`, summary, warning].filter(Boolean).join(" ");
}

function declarationsOf(database: SpecDatabase, resource: Resource, classes: readonly string[]): string[] {
  const name = classNameOf(resource);
  const properties = `${name}Properties${classes.includes(`${name}Properties`) ? "_" : ""}`;
  const types = new ResourceTypes(database, name);
  return [
    classOf({
      name,
      doc: docOf(resource),
      implemented: "evenkeel.Resource",
      parameters: [
        "name: string",
        `properties: ${properties}`,
        `options?: evenkeel.CloudControlOptions<${properties}>`,
      ],
      members: [ADDRESS, ID, ...outputsOf(resource, types)],
    }),
    documented(
      `The properties of {@link ${name}}.`,
      `export interface ${properties} ${objectOf(types.membersOf(resource.properties))}`,
    ),
    ...namespaceOf(name, types.declarations()),
  ];
}

export function serviceFiles(database: SpecDatabase, service: string, resources: readonly Resource[]): Files {
  const classes = resources.map(classNameOf);
  const declarations = resources.flatMap((resource) => declarationsOf(database, resource, classes));
  const values = resources.map(
    (resource) => `export const ${classNameOf(resource)} = cloudControlClass("${resource.cloudFormationType}");\n`,
  );
  return {
    [`${service}.d.ts`]: `import type * as evenkeel from "./common/index.js";\n\n${declarations.join("\n\n")}\n`,
    [`${service}.js`]: `import { cloudControlClass } from "../chunks/constructors.js";\n${values.join("")}`,
  };
}
