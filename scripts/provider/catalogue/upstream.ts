// Reads the facts of each kind from a checkout of provider-upjet-aws. Its Go types are generated, so their layout is regular.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { cached } from "../../../src/model/collections.ts";

export interface GoField {
  readonly goName: string;
  readonly goType: string;
  /** Its name in manifests. */
  readonly name: string;
  /** Its name in Terraform, or `-`. */
  readonly key: string;
  /** The `// +` comments above it. */
  readonly markers: string;
}

export type Structs = ReadonlyMap<string, readonly GoField[]>;

export interface UpstreamVersion {
  /** As the table has it: `v1beta1`, or `m/v1beta1` for the namespaced group. */
  readonly label: string;
  readonly structs: Structs;
  /** The fields of `forProvider` that a rule of the CRD requires. */
  readonly required: readonly string[];
  /** By the old name of a field of `forProvider`, the name that later versions have. */
  readonly renames: Readonly<Record<string, string>>;
}

export interface UpstreamKind {
  readonly service: string;
  readonly kind: string;
  readonly plural: string;
  /** Undefined for a kind that has a controller of its own. */
  typeName?: string;
  /** Cluster-scoped first, and oldest first. */
  readonly versions: UpstreamVersion[];
}

const read = (path: string): string => readFileSync(path, "utf8");

function structsIn(folder: string): Structs {
  const structs = new Map<string, GoField[]>();
  for (const file of readdirSync(folder).filter((name) => /^zz_.*_types\.go$/.test(name))) {
    let [fields, markers]: [GoField[], string] = [[], ""];
    for (const line of read(join(folder, file)).split("\n")) {
      const [, struct] = /^type (\w+) struct/.exec(line) ?? [];
      const [, goName, goType = "", name = "", key = "-"] =
        /^\t(\w+)\s+(\S+)\s+`json:"([^",]*)[^"]*"(?: tf:"([^",]*))?/.exec(line) ?? [];
      if (line.startsWith("\t// +")) markers += `${line}\n`;
      if (struct !== undefined) {
        fields = [];
        structs.set(struct, fields);
      }
      if (goName === undefined) continue;
      fields.push({ goName, goType, name, key, markers });
      markers = "";
    }
  }
  return structs;
}

type Renames = readonly { sourceVersion: string; data: Record<string, Record<string, string>> }[];

/** Those that upstream makes in code, and the one field that its fork of the provider names differently. */
const OTHER_RENAMES: Readonly<Record<string, Record<string, string>>> = {
  aws_elasticache_replication_group: { clusterOperationMode: "clusterMode" },
  aws_wafv2_rule_group: { ruleJson: "rulesJson" },
};

function renamesOf(all: Renames, label: string, typeName = ""): Record<string, string> {
  // Upstream passes an instance's id off as a network interface's, which AWS refuses.
  if (typeName === "aws_route") return {};
  const pairs = all.flatMap(({ sourceVersion, data }) =>
    sourceVersion === label ? Object.entries(data[typeName] ?? {}) : [],
  );
  const prefix = "spec.forProvider.";
  const listed = pairs
    .filter(([from]) => from.startsWith(prefix))
    .map((pair) => pair.map((path) => path.slice(prefix.length)));
  return { ...Object.fromEntries(listed), ...OTHER_RENAMES[typeName] };
}

export function readKinds(checkout: string): UpstreamKind[] {
  const kinds = new Map<string, UpstreamKind>();
  const packages = new Map<string, Structs>();
  const renames = load(read(join(checkout, "config/field-rename.yaml"))) as Renames;
  const crds = join(checkout, "package/crds");
  // In reverse, so that `aws.upbound.io` comes before `aws.m.upbound.io`.
  for (const file of readdirSync(crds).sort().reverse()) {
    const [, service, namespaced, plural = ""] = /^(\w+)\.aws\.(m\.)?upbound\.io_(\w+)\.yaml$/.exec(file) ?? [];
    if (service === undefined) continue;
    const crd = read(join(crds, file));
    const kind = /^ {4}kind: (\w+)$/m.exec(crd)?.[1] ?? "";
    const entry = cached(kinds, `${service}.${kind}`, (): UpstreamKind => ({ service, kind, plural, versions: [] }));
    const served = [...crd.matchAll(/^ {4}served: (\w+)$/gm)].map(([, flag]) => flag === "true");
    const versions = [...crd.matchAll(/^ {2}[ -] name: (v\d\w*)$/gm)].filter((_, at) => served[at]);
    for (const [, version = ""] of versions) {
      const folder = join(checkout, "apis", namespaced ? "namespaced" : "cluster", service, version);
      const structs = cached(packages, folder, () => structsIn(folder));
      const methods = join(folder, `zz_${kind.toLowerCase()}_terraformed.go`);
      if (existsSync(methods))
        entry.typeName = /GetTerraformResourceType\(\) string \{\s*return "(\w+)"/.exec(read(methods))?.[1];
      const rules = structs.get(kind)?.find(({ name }) => name === "spec")?.markers ?? "";
      const required = [...rules.matchAll(/message="spec\.forProvider\.(\w+) is a required/g)].map(
        ([, name = ""]) => name,
      );
      const label = namespaced ? `m/${version}` : version;
      entry.versions.push({ label, structs, required, renames: renamesOf(renames, label, entry.typeName) });
    }
  }
  return [...kinds].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, kind]) => kind);
}
