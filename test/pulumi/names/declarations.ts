// Reads the names in @pulumi/aws-native's typings. They are generated, so their layout is regular.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** From a property's name to the text of its type. */
export type Members = Map<string, string>;

export interface SdkResource {
  token: string;
  inputs: Members;
  outputs: Members;
}

const sourceOf = (file: string) =>
  readFileSync(file, "utf8")
    .replace(/^ *(\/\*\*|\*).*\n/gm, "")
    .replace(/\{\n\s+\[key: string\]/g, "{ map");

function membersIn(body = ""): Members {
  const declarations = body.replace(/;\n\s+\}/g, "}").matchAll(/^ +(?:readonly )?"?([^\s:?"(]+)"?\??: (.*)/gm);
  return new Map([...declarations].map(([, name = "", type = ""]) => [name, type]));
}

/** By `inputs.s3.BucketRuleArgs`, or `inputs.TagArgs`. */
export function readInterfaces(sdk: string): Map<string, Members> {
  const interfaces = new Map<string, Members>();
  for (const side of ["input", "output"]) {
    const blocks = /^export declare namespace (\w+)|^( *)(?:export )?interface (\w+) \{\n([\s\S]*?)^\2\}/gm;
    let namespace = "";
    for (const [, opened, indent, name, body] of sourceOf(join(sdk, "types", `${side}.d.ts`)).matchAll(blocks)) {
      if (opened) namespace = opened;
      else interfaces.set(`${side}s.${indent ? `${namespace}.` : ""}${name}`, membersIn(body));
    }
  }
  return interfaces;
}

export function readResources(sdk: string): SdkResource[] {
  const modules = readdirSync(sdk, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return modules.flatMap(({ name: module }) =>
    readdirSync(join(sdk, module))
      .filter((file) => file.endsWith(".d.ts") && module !== "types" && !/^(get[A-Z]|index\.d)/.test(file))
      .flatMap((file) => {
        const source = sourceOf(join(sdk, module, file));
        const [, name, body] =
          /^export declare class (\w+) extends pulumi.CustomResource \{\n([\s\S]*?)^\}/m.exec(source) ?? [];
        const args = new RegExp(`^export interface ${name}Args \\{\\n([\\s\\S]*?)^\\}`, "m").exec(source)?.[1];
        return name
          ? [{ token: `aws-native:${module}:${name}`, inputs: membersIn(args), outputs: membersIn(body) }]
          : [];
      }),
  );
}
