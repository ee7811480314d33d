// The same tagged tables, as each tool declares them.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type BuildOptions, buildSync } from "esbuild";
import { BUNDLING } from "../scripts/bundling.mjs";
import { loopbackEnvironment } from "../test/support/programs.ts";
import type { Command } from "./measure.ts";
import { PROGRAM } from "./processes.ts";

export const PARALLEL = 10;
export const REGION = "eu-west-1";
/** An account has at most 2,500 tables in one region. */
export const REGIONS = [REGION, "eu-west-2", "us-east-1", "us-east-2", "us-west-2"];

export interface Workload {
  readonly scratch: string;
  readonly endpoint: string;
  readonly names: readonly string[];
}

/** A resource as OpenTofu declares it. With an id, its apply imports it. */
export interface TofuResource {
  readonly type: string;
  readonly name: string;
  readonly fields: object;
  readonly id?: string;
}

export const withArguments = (command: Command, ...more: string[]): Command => ({
  ...command,
  args: [...command.args, ...more],
});

interface Contender {
  readonly plan: Command;
  readonly apply: Command;
}

export const namesOf = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, at) => `${prefix}-${at}`);

export function tableYaml(name: string, region: string = REGION): string {
  return `apiVersion: dynamodb.aws.upbound.io/v1beta2
kind: Table
metadata:
  name: ${name}
spec:
  forProvider:
    region: ${region}
    hashKey: id
    attribute:
      - name: id
        type: S
    billingMode: PAY_PER_REQUEST
    tags:
      team: shop
`;
}

export function tableWithTtlYaml(name: string, region?: string): string {
  return `${tableYaml(name, region)}    ttl:\n      enabled: true\n      attributeName: expires\n`;
}

export function evenkeel(
  { scratch, endpoint, names }: Workload,
  regions: readonly string[] = [REGION],
  yamlOf: typeof tableYaml = tableYaml,
): Contender {
  const cwd = mkdtempSync(join(scratch, "evenkeel-"));
  writeFileSync(
    join(cwd, "tables.yaml"),
    names.map((name, at) => yamlOf(name, regions[at % regions.length])).join("---\n"),
  );
  const command = (...args: string[]): Command => ({
    program: process.execPath,
    args: [PROGRAM, ...args, "-f", "tables.yaml"],
    cwd,
    env: loopbackEnvironment({ AWS_ENDPOINT_URL: endpoint }),
  });
  return { plan: command("plan", "--detailed-exitcode"), apply: command("apply", "--yes") };
}

/** Bundled as the command is, so that it starts as fast. */
export function bareSdk({ scratch, endpoint, names }: Workload): Command {
  const outfile = join(scratch, "bare-sdk.mjs");
  buildSync({
    ...(BUNDLING as BuildOptions),
    entryPoints: [fileURLToPath(new URL("bare-sdk.mjs", import.meta.url))],
    outfile,
  });
  const env = loopbackEnvironment({ AWS_ENDPOINT_URL: endpoint });
  return { program: process.execPath, args: [outfile, REGION, String(PARALLEL), ...names], cwd: scratch, env };
}

/** With `exist`, its apply imports the tables. */
export function openTofu(workload: Workload, prefix: string, exist: boolean): ReturnType<typeof openTofuWith> {
  const table = {
    hash_key: "id",
    attribute: [{ name: "id", type: "S" }],
    billing_mode: "PAY_PER_REQUEST",
    tags: { team: "shop" },
  };
  const resources = workload.names.map((name) => ({
    type: "aws_dynamodb_table",
    name,
    fields: { name, ...table },
    id: exist ? name : undefined,
  }));
  return openTofuWith(workload, prefix, resources);
}

export function openTofuWith(
  { scratch, endpoint }: Omit<Workload, "names">,
  prefix: string,
  resources: readonly TofuResource[],
): Contender & { readonly init: Command } {
  const cwd = mkdtempSync(join(scratch, "opentofu-"));
  const aws = {
    region: REGION,
    skip_metadata_api_check: true,
    skip_credentials_validation: true,
    ignore_tags: { keys: ["evenkeel.dev/owner"] },
    endpoints: Object.fromEntries(
      ["dynamodb", "sts", "iam", "kms", "ec2", "sqs"].map((service) => [service, endpoint]),
    ),
  };
  const configuration = {
    terraform: { required_providers: { aws: { source: "registry.terraform.io/hashicorp/aws" } } },
    provider: { aws },
    resource: resources.map(({ type, name, fields }) => ({ [type]: { [name]: fields } })),
    import: resources.flatMap(({ type, name, id }) => (id === undefined ? [] : { to: `${type}.${name}`, id })),
  };
  writeFileSync(join(cwd, "main.tf.json"), JSON.stringify(configuration));
  const mirror = JSON.stringify(join(prefix, "plugins"));
  writeFileSync(join(cwd, "tofurc"), `provider_installation {\n filesystem_mirror {\n path = ${mirror}\n }\n}\n`);
  const command = (...args: string[]): Command => ({
    program: join(prefix, "bin", "tofu"),
    args: [...args, "-no-color", "-input=false"],
    cwd,
    env: loopbackEnvironment({ TF_CLI_CONFIG_FILE: join(cwd, "tofurc"), AWS_ENDPOINT_URL: endpoint }),
  });
  return {
    init: command("init"),
    plan: command("plan", "-detailed-exitcode"),
    apply: command("apply", "-auto-approve"),
  };
}
