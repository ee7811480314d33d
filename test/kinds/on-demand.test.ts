import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { catalogueFor } from "../../src/kinds/catalogue/on-demand.ts";
import { DEFINITIONS } from "../../src/kinds/generated/preloaded.ts";
import { loadManifests } from "../../src/manifests/load.ts";
import { CliFolder, table } from "../support/cli.ts";
import { unit } from "../support/organizations.ts";

const loadedFor = async (objects: unknown[]) => [
  ...new Set((await catalogueFor(objects)).dialects.map(({ target }) => target)),
];

async function read(object: object, loadedFrom: unknown[] = [object]) {
  const options = { catalogue: await catalogueFor(loadedFrom), otherProviderConfigs: "accept" } as const;
  return loadManifests([{ file: "a.json", text: JSON.stringify(object) }], options);
}

describe("the catalogue for some objects", () => {
  it("has only their kinds", async () => {
    const others = [null, "text", { apiVersion: "kyverno.io/v1", kind: "Policy" }];
    expect(
      await loadedFor([...others, { apiVersion: "organizations.aws.upbound.io/v1beta1", kind: "Policy" }]),
    ).toEqual(["organizations.Policy"]);
    expect(await loadedFor([{ apiVersion: "database.aws.crossplane.io/v1alpha1", kind: "DynamoTable" }])).toEqual([
      "dynamodb.Table",
    ]);
  });

  it.each([
    [{ kind: "Tabel" }, 'Did you mean "Table"?'],
    [{ apiVersion: "dynamodb.aws.upbound.io/v9" }, "Use dynamodb.aws.upbound.io/v1beta1 or"],
    [{ apiVersion: "dynamodb.upbound.io/v1beta2" }, 'Did you mean "dynamodb.aws.upbound.io/v1beta2"?'],
  ])("reports a misspelling of a kind that is not loaded: %j", async (change, message) => {
    const { diagnostics } = await read({ ...table("orders"), ...change });
    expect(diagnostics).toMatchObject([{ severity: "error", message: expect.stringContaining(message) }]);
  });

  it("never takes a kind that is not loaded for one to skip", async () => {
    await expect(read(table("orders"), [])).rejects.toThrow("has not been loaded");
  });
});

/** The inspector lists every script that the process has compiled. */
const LIST_SCRIPTS = `process.on("exit", () => {
  const [session, urls] = [new (require("node:inspector").Session)(), []];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  session.post("Debugger.enable");
  require("node:fs").writeFileSync("scripts.json", JSON.stringify(urls));
});`;

it("the built command loads the kinds of its manifests and its state, and no others", async (test) => {
  const cli = new CliFolder(test);
  cli.write("list-scripts.cjs", LIST_SCRIPTS);
  cli.environment.NODE_OPTIONS = "--require ./list-scripts.cjs";
  const loadedBy = async (...args: string[]) => {
    await cli.ok(...args, "--sandbox");
    const urls: string[] = JSON.parse(readFileSync(join(cli.folder, "scripts.json"), "utf8"));
    const code = urls
      .filter((url) => /^file:.*\/dist\//.test(url))
      .map((url) => readFileSync(fileURLToPath(url), "utf8"))
      .join()
      // The bundler breaks long lines within a text.
      .replaceAll("\\\n", "");
    const kinds = DEFINITIONS.filter(({ description = "" }) => code.includes(description)).map(({ name }) => name);
    const hasProviderKinds = /accessanalyzer.*ArchiveRule|plural=roles/.test(code);
    return { kinds, hasProviderKinds, hasOrganizationsSdk: code.includes("OrganizationsServiceException") };
  };

  cli.declare(table("orders"));
  expect(await loadedBy("apply", "-f", "tables.yaml", "--yes")).toEqual({
    kinds: ["dynamodb.Table"],
    hasProviderKinds: false,
    hasOrganizationsSdk: false,
  });
  cli.declare(unit("apps"));
  expect(await loadedBy("plan", "-f", "tables.yaml", "--prune")).toEqual({
    kinds: ["dynamodb.Table", "organizations.OrganizationalUnit"],
    hasProviderKinds: false,
    hasOrganizationsSdk: true,
  });
});
