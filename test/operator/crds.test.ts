import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { catalogue } from "../../src/kinds/registry.ts";
import { mapSchema } from "../../src/manifests/json-schema.ts";
import { crdsOf } from "../../src/operator/crds/crds.ts";
import { groupsOf, servedOf } from "../../src/operator/crds/served.ts";
import { CliFolder, eventually, example } from "../support/cli.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";
import { Cluster, prefix } from "./cluster.ts";

const GROUPS = groupsOf([...catalogue.dialects, ...catalogue.configs]);
const { defined } = servedOf(catalogue, GROUPS);
const definitions = crdsOf(defined);
const crossplaneExamples = findThirdPartyData("crossplane-examples");

const OWN = "dynamodb.evenkeel.dev/v1beta1";
const LISTS = "dynamodb.aws.upbound.io/v1beta1";
const MAPPINGS = "dynamodb.aws.upbound.io/v1beta2";
const ref = (path) => `\${ref:table/orders#${path}}`;

describe("evenkeel crds", () => {
  it("prints only evenkeel's own groups, the same in YAML and JSON", async (test) => {
    const cli = new CliFolder(test);
    const printed = loadAll((await cli.ok("crds")).stdout);
    expect(printed).toEqual(crdsOf(servedOf(catalogue).defined));
    expect(printed.filter(({ spec }) => !spec.group.endsWith(".evenkeel.dev"))).toEqual([]);
    expect(JSON.parse((await cli.ok("crds", "--json")).stdout)).toEqual({
      apiVersion: "v1",
      kind: "List",
      items: printed,
    });
  });

  it("adds each group that it is asked to serve, and corrects a misspelt one", async (test) => {
    const cli = new CliFolder(test);
    const { stdout } = await cli.ok("crds", "--serve", "dynamodb.aws.upbound.io", "--serve", "aws.upbound.io");
    const names = loadAll(stdout).map(({ metadata }) => metadata.name);
    expect(names.filter((name) => name.endsWith(".upbound.io"))).toEqual([
      "tables.dynamodb.aws.upbound.io",
      "tablereplicas.dynamodb.aws.upbound.io",
      "providerconfigs.aws.upbound.io",
    ]);
    const { stderr } = await cli.exits(1, "crds", "--serve", "dynamodb.aws.upbond.io");
    expect(stderr).toContain('Did you mean "dynamodb.aws.upbound.io"?');
  });

  it("describes every field, and gives none a default but the generation in its status", () => {
    const faults = [];
    for (const { metadata, spec } of definitions) {
      mapSchema(spec.versions[0].schema.openAPIV3Schema, (node, path) => {
        const mayDefault = ["status", "status.observedGeneration"].includes(path.join("."));
        if (("default" in node && !mayDefault) || (path.at(-1) !== "*" && !node.description))
          faults.push(`${metadata.name} ${path.join(".")}`);
        return node;
      });
    }
    expect(faults).toEqual([]);
  });
});

describe.skipIf(!prefix)("the definitions, on an API server", () => {
  let cluster: Cluster;
  let made = 0;

  beforeAll(async () => {
    cluster = await Cluster.start();
    // On the client's side, which fails if a definition does not fit in an annotation.
    await cluster.kubectl(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items: definitions }));
    await eventually(async () => {
      for (const { group, version, plural } of defined)
        expect((await cluster.request("GET", `/apis/${group}/${version}/${plural}`)).status).toBe(200);
    });
  });
  afterAll(() => cluster?.stop());

  const apiKindOf = (object) =>
    defined.find(({ dialects }) => dialects.some((d) => d.apiVersion === object?.apiVersion && d.kind === object.kind));

  /** Under a name of its own, and strictly, as kubectl does. */
  async function create({ apiVersion, kind, spec, metadata }) {
    const { plural, namespaced } = apiKindOf({ apiVersion, kind });
    const name = `object-${++made}`;
    const path = `/apis/${apiVersion}/${namespaced ? "namespaces/default/" : ""}${plural}`;
    const object = { apiVersion, kind, metadata: { name, annotations: metadata?.annotations }, spec };
    const { status, body } = await cluster.request("POST", `${path}?fieldValidation=Strict`, object);
    return { name, path: `${path}/${name}`, refusal: status === 201 ? undefined : body.message };
  }

  const read = async (path) => (await cluster.request("GET", path)).body;
  const table = (apiVersion, fields) => ({
    apiVersion,
    kind: "Table",
    spec: { forProvider: { region: "eu-west-1", ...fields } },
  });

  async function expectKept(object, where = "") {
    const { path, refusal } = await create(object);
    expect.soft(refusal, where).toBeUndefined();
    if (!refusal) expect.soft((await read(path)).spec, where).toEqual(object.spec);
  }

  function objectsIn(folder) {
    const files = readdirSync(folder, { recursive: true }).filter((file) => /\.ya?ml$/.test(file));
    return files.flatMap((file) =>
      loadAll(readFileSync(join(folder, file), "utf8"))
        .filter(apiKindOf)
        .map((object) => ({ file, object })),
    );
  }

  it("admit the examples, and store each spec as it was written", async () => {
    const found = objectsIn(example(""));
    expect(found.length).toBeGreaterThan(15);
    for (const { file, object } of found) await expectKept(object, file);
  });

  it.skipIf(!crossplaneExamples)("admit Crossplane's own examples likewise", async () => {
    const found = objectsIn(crossplaneExamples);
    expect(found.length).toBeGreaterThan(50);
    for (const { file, object } of found) await expectKept(object, file);
  });

  it.for([
    { written: LISTS, other: MAPPINGS, block: (fields) => [fields] },
    { written: MAPPINGS, other: LISTS, block: (fields) => fields },
  ])("lose nothing that is written in $written and edited in $other", async ({ written, other, block }) => {
    const object = table(written, {
      ttl: block({ enabled: true, attributeName: "expires" }),
      serverSideEncryption: block({ enabled: true, kmsKeyArnRef: { name: "key" } }),
      globalSecondaryIndex: [{ name: "by-day", onDemandThroughput: block({ maxReadRequestUnits: 5 }) }],
    });
    const manifest = JSON.stringify({ ...object, metadata: { name: `across-${++made}` } });
    const path = (apiVersion) => `/apis/${apiVersion}/tables/across-${made}`;
    await cluster.kubectl(["apply", "--server-side", "-f", "-"], manifest);
    const { body: edited } = await cluster.request("PATCH", path(other), { metadata: { labels: { seen: "yes" } } });
    expect(edited.spec).toEqual(object.spec);

    await cluster.kubectl(["apply", "--server-side", "-f", "-"], manifest);
    expect(await read(path(written))).toEqual({ ...edited, apiVersion: written, metadata: edited.metadata });
  });

  it.for([OWN, LISTS, MAPPINGS])("refuse a misspelt field and a wrong type in %s", async (apiVersion) => {
    const refusalOf = async (fields) => (await create(table(apiVersion, fields))).refusal;
    expect(await refusalOf({ hashKye: "id" })).toContain('unknown field "spec.forProvider.hashKye"');
    expect(await refusalOf({ streamEnabled: "yes" })).toContain("must be of type boolean");
    expect(await refusalOf({ readCapacity: "five" })).toContain("spec.forProvider.readCapacity");
    expect(await refusalOf({ readCapacity: -1 })).toContain("greater than or equal to 0");
    expect(await refusalOf({ billingMode: "FREE" })).toContain("PAY_PER_REQUEST");
  });

  it("keep the fields that evenkeel refuses by name", async () => {
    await expectKept({
      apiVersion: "organizations.aws.upbound.io/v1beta1",
      kind: "Account",
      spec: { forProvider: { name: "shop", email: "shop@example.com", createGovcloud: true } },
    });
    await expectKept({
      apiVersion: "organizations.aws.upbound.io/v1beta1",
      kind: "OrganizationalUnit",
      spec: { forProvider: { name: "shop", parentIdRef: { name: "root" } } },
    });
  });

  it("admit templates in text, choices and integers, in evenkeel's own groups alone", async () => {
    const fields = { hashKey: ref("hashKey"), billingMode: ref("billingMode"), readCapacity: ref("readCapacity") };
    await expectKept({ ...table(OWN), spec: { ...table(OWN, fields).spec, initProvider: fields } });
    expect((await create(table(MAPPINGS, fields))).refusal).toMatch(/billingMode/);
  });

  it("keep free-form values whole", async () => {
    const free = { Arn: ref("arn"), Nothing: null, Deep: [{ nothing: null }, 1.5] };
    await expectKept({
      apiVersion: "cloudcontrol.evenkeel.dev/v1beta1",
      kind: "Resource",
      spec: { forProvider: { region: "eu-west-1", typeName: "AWS::SQS::Queue", desiredState: free } },
    });
    await expectKept({
      apiVersion: "tf.evenkeel.dev/v1beta1",
      kind: "Workspace",
      spec: { forProvider: { source: "Inline", module: "", varmap: free } },
    });
  });

  it("keep a whole status, nulls included, and show it in columns", async () => {
    const metadata = { annotations: { "crossplane.io/external-name": "orders" } };
    const { path, name } = await create({ ...table(OWN), metadata });
    const [then, next] = ["2030-01-01T00:00:00.000Z", "2030-01-01T00:30:00.000Z"];
    const common = { reason: "Some", message: "Why.", lastTransitionTime: then, observedGeneration: 1 };
    const synced = { type: "Synced", status: "False", ...common };
    const status = {
      conditions: [{ type: "Ready", status: "True", ...common }, synced],
      observedGeneration: 1,
      atProvider: { arn: null, outputs: { list: [null, { inner: null }] } },
      drift: [
        { path: "a", from: null, to: { inner: null } },
        { path: "b", from: [1, null], to: null },
      ],
      notes: ["A note."],
      retry: { attempts: 2, lastSyncFailed: then, lastSyncFailedCondition: synced, nextAttemptAt: next },
      approvalDigest: "abc",
      lastHandledReconcileAt: "now",
    };
    const patch = [{ op: "add", path: "/status", value: status }];
    await cluster.request("PATCH", `${path}/status`, patch, "application/json-patch+json");
    expect((await read(path)).status).toEqual(status);

    const listed = await cluster.kubectl(["get", "tables.dynamodb.evenkeel.dev", name]);
    expect(listed).toMatch(/^NAME +SYNCED +READY +EXTERNAL-NAME +NEXT-ATTEMPT +AGE\n/);
    expect(listed).toMatch(new RegExp(`${name} +False +True +orders +${next} +\\d+s`));
  });

  it("keep the status that others give a ProviderConfig, which is not listed as managed", async () => {
    const spec = { credentials: { source: "IRSA" } };
    const config = await create({ apiVersion: "aws.upbound.io/v1beta1", kind: "ProviderConfig", spec });
    await cluster.request("PATCH", `${config.path}/status`, { status: { users: 3 } });
    expect(await read(config.path)).toMatchObject({ metadata: { generation: 1 }, status: { users: 3 } });

    const { name } = await create(table(OWN));
    const namesIn = async (category) => (await cluster.kubectl(["get", category, "-o", "name"])).split(/[/\n]/);
    expect(await namesIn("evenkeel")).toEqual(expect.arrayContaining([name, config.name]));
    const managed = await namesIn("managed");
    expect(managed).toContain(name);
    expect(managed).not.toContain(config.name);
  });

  it.for([
    [OWN, "tables", "A DynamoDB table."],
    [OWN, "tables.spec.forProvider.readCapacity", "Provisioned read units."],
    [OWN, "tables.status.retry.nextAttemptAt", "The time of the next attempt."],
    [LISTS, "tables.spec.forProvider.ttl.attributeName", "each item's expiry"],
  ])("explain %s %s", async ([apiVersion, field, words]) => {
    await eventually(async () =>
      expect(await cluster.kubectl(["explain", field, `--api-version=${apiVersion}`])).toContain(words),
    );
  });
});
