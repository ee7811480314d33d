import { once } from "node:events";
import { copyFileSync, cpSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { DynamoDB, paginateScan } from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import { parseExport } from "../../../src/stores/transfer.ts";
import type { Manifest } from "../support/fixture.ts";
import { run, start, UNTHROTTLED } from "../support/process.ts";
import { CASES, type RecipeCase } from "./cases.ts";
import { type Bed, catchCases, type FrontDoor, never, type Release } from "./catch.ts";
import { writeJson } from "./files.ts";
import type { SubjectName } from "./subjects.ts";

/** One for each service of the sandbox. */
const IN_LOCAL_SANDBOX: readonly SubjectName[] = ["table", "scaling-policy", "account", "cloud-table"];

/** Writes the manifests to a file, and returns the arguments that apply it. */
function applying({ machine }: Bed, manifests: readonly Manifest[], ...flags: string[]): string[] {
  writeJson(join(machine.folder, "manifests.json"), manifests);
  return ["apply", "-f", "manifests.json", "--yes", "--parallel", "50", ...flags];
}

/** The release imports its export into DynamoDB, and is then killed while it holds the lease. */
async function writeDynamoDb(bed: Bed, exported: string, output: string): Promise<void> {
  const server = dynalite({ createTableMs: 0 }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  const client = new DynamoDB({ endpoint, region: "eu-west-1", credentials });
  try {
    const state = ["--state", `dynamodb://states/shop?region=eu-west-1&endpoint=${endpoint}`];
    await run(bed.machine, ["state", "import", exported, ...state]);
    const called = new Promise((resolve) => {
      bed.backend.intercept = (action) => {
        resolve(action);
        return never();
      };
    });
    const child = start(bed.machine, applying(bed, CASES[0]?.manifests ?? [], ...state));
    if (typeof (await Promise.race([called, child.ended])) !== "string") throw new Error(child.output.stderr);
    await child.stop("SIGKILL");

    const items: object[] = [];
    for await (const { Items = [] } of paginateScan({ client }, { TableName: "states" }))
      for (const { data, ...item } of Items)
        items.push({ ...item, data: data?.B && { B: Buffer.from(data.B).toString("base64") } });
    const { KeySchema, AttributeDefinitions } = (await client.describeTable({ TableName: "states" })).Table ?? {};
    writeJson(output, { table: { KeySchema, AttributeDefinitions }, items });
  } finally {
    client.destroy();
    server.close();
  }
}

/** Writes the SQLite state, the export, the DynamoDB items, and the world that all three describe. */
export async function writeCommandFixtures(release: Release, bed: Bed, plugin: string, output: string): Promise<void> {
  const { machine } = bed;
  const flags = ["--plugin", plugin, ...UNTHROTTLED];
  const door: FrontDoor = {
    settle: async (manifests) => void (await run(machine, applying(bed, manifests, ...flags))),
    start: async (manifests) => start(machine, applying(bed, manifests, ...flags, "--allow-destroy", "*")),
    records: async () => [...parseExport(await run(machine, ["state", "export"]), "the export").records],
  };
  writeJson(join(output, "world.json"), await catchCases(release, bed, door, CASES));

  const exported = join(output, "export.json");
  writeFileSync(exported, await run(machine, ["state", "export"]));
  // This import changes no record. As it closes the state, it folds the write-ahead log into the one file.
  await run(machine, ["state", "import", exported]);
  copyFileSync(join(machine.folder, ".evenkeel/state.db"), join(output, "state.db"));
  await writeDynamoDb(bed, exported, join(output, "dynamodb.json"));
}

/** Writes what `apply --sandbox` leaves in its folder. */
export async function writeSandboxFixture(bed: Bed, output: string): Promise<void> {
  const isWanted = ({ subject, caught }: RecipeCase): boolean => !caught && IN_LOCAL_SANDBOX.includes(subject);
  const manifests = CASES.filter(isWanted).flatMap((one) => one.manifests);
  await run(bed.machine, applying(bed, manifests, "--sandbox"));
  for (const file of ["state.db", "world.json"])
    cpSync(join(bed.machine.folder, ".evenkeel/sandbox", file), join(output, file));
  writeJson(join(output, "manifests.json"), manifests);
}
