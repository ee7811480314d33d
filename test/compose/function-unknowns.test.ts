import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { Unknown } from "../../src/compose/value.ts";
import {
  fieldsOf,
  observing,
  patching,
  pipeline,
  queue,
  serving,
  step,
  unknownFrom,
} from "./support/function-pipelines.ts";
import { compose } from "./support/function-server.ts";

const only = pipeline(step("fn"));
const uid = unknownFrom("XApp/app", "metadata", "uid");
const arn = unknownFrom("kms.Key/key", "status", "atProvider", "arn");
const metadata = { name: "app", uid };
const hash = (text) => createHash("sha256").update(text).digest("hex");
const compositeOf = (request) => request.observed.composite.resource;

describe("a function whose request holds unknown values", () => {
  it("sees neither resources that do not exist nor unknown members of the status", async () => {
    const { settle, requests } = await serving((_, response) => compose(response, "old", queue()));
    const resources = { old: queue(), fresh: { ...queue(), status: { atProvider: arn } } };
    await settle(only, observing({ status: { arn, size: 1 } }, resources, ["old"]));
    expect(requests).toHaveLength(1);
    expect(Object.keys(requests[0]?.observed?.resources ?? {})).toEqual(["old"]);
    expect(compositeOf(requests[0]).status).toEqual({ size: 1 });
  });

  it("is called with two uuids, and all that it makes of them is unknown", async () => {
    const { settle, requests } = await serving((request, response) => {
      const id = compositeOf(request).metadata.uid;
      const made = { cut: id.slice(0, 1), hashed: hash(id), number: id.charCodeAt(0), keyed: { [id]: 1 } };
      compose(response, "main", queue({ fixed: "a", same: id, within: `q-${id}`, ...made }));
    });
    const { fixed, same, within, ...made } = fieldsOf(await settle(only, observing({ metadata })));
    const uuid = expect.stringMatching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
    expect([...new Set(requests.map((request) => compositeOf(request).metadata.uid))]).toEqual([uuid, uuid]);
    expect(fixed).toBe("a");
    expect(same).toBe(uid);
    expect(within).toEqual(new Unknown(uid.origins, "q-(known later)"));
    expect(made).toEqual({ cut: uid, hashed: uid, number: uid, keyed: uid });
  });

  it("gives a computed value only the origins that it comes from", async () => {
    const { settle } = await serving((request, response) => {
      const { metadata, spec } = compositeOf(request);
      const both = `${metadata.uid}-${hash(spec.arn)}`;
      compose(response, "main", queue({ name: hash(metadata.uid), key: hash(spec.arn), both }));
    });
    const run = await settle(only, observing({ metadata, spec: { arn } }));
    expect(fieldsOf(run)).toEqual({ name: uid, key: arn, both: Unknown.from([uid, arn]) });
  });

  it("is shown the known parts of an unknown structure", async () => {
    const { settle } = await serving((request, response) => {
      const { size, id } = compositeOf(request).spec.key;
      compose(response, "main", queue({ size, id: hash(id) }));
    });
    const key = new Unknown(arn.origins, undefined, () => ({ size: 1, id: new Unknown(arn.origins) }));
    expect(fieldsOf(await settle(only, observing({ metadata, spec: { key } })))).toEqual({ size: 1, id: arn });
  });

  it("blocks a step that reads an environment whose keys it has made of one", async () => {
    const { settle } = await serving((request, response) => {
      response.context = { "apiextensions.crossplane.io/environment": { [compositeOf(request).metadata.uid]: 1 } };
    });
    const { results } = await settle(pipeline(step("fn"), patching()), observing({ metadata }));
    expect(results).toMatchObject([{ severity: "fatal", at: ["spec", "pipeline", 1, "input"] }]);
  });

  it("passes on what an earlier step has patched, and sees its known parts", async () => {
    const { settle, requests } = await serving(() => undefined);
    const alias = new Unknown(arn.origins, "alias/(known later)");
    const patch = { fromFieldPath: "spec.alias", toFieldPath: "spec.forProvider.key" };
    const run = await settle(pipeline(patching(patch), step("fn")), observing({ spec: { alias } }));
    expect(requests[0]?.desired?.resources.main?.resource?.spec.forProvider.key).toMatch(/^alias\/\w+$/);
    expect(fieldsOf(run).key).toEqual(alias);
  });

  it("withholds a resource that is named after one, and what exists under its real name", async () => {
    const { settle } = await serving((request, response) => {
      compose(response, `q-${compositeOf(request).metadata.uid}`, queue());
      compose(response, "main", queue());
    });
    const run = await settle(only, observing({ metadata }, { "q-1234": queue() }));
    expect([...run.desired.resources.keys()]).toEqual(["main"]);
    expect(run.results.map(({ withheld }) => withheld)).toEqual(["q-(known later)", "q-1234"]);
  });

  it("keeps a resource that it leaves out while a value is to come, but not for a uid alone", async () => {
    const { settle } = await serving(() => undefined);
    const withheld = async (composite) =>
      (await settle(only, observing(composite, { policy: queue() }))).results.map((result) => result.withheld);
    expect(await withheld({ status: { arn } })).toEqual(["policy"]);
    expect(await withheld({ spec: { arn } })).toEqual(["policy"]);
    expect(await withheld({ metadata })).toEqual([]);
  });

  it("is said to have failed on a stand-in, which the message does not show", async () => {
    const { settle } = await serving((request) => {
      throw new Error(`${compositeOf(request).spec.arn} is no ARN`);
    });
    const [result] = (await settle(only, observing({ spec: { arn } }))).results;
    expect(result?.message).toMatch(/\(known later\) is no ARN.*because of a stand-in.*atProvider.arn of kms.Key\/key/);
  });

  it("may not select what it requires by one", async () => {
    const { settle } = await serving((request, response) => {
      const one = { apiVersion: "v1", kind: "ConfigMap", matchName: compositeOf(request).spec.arn };
      response.requirements = { extraResources: {}, resources: { one }, schemas: {} };
    });
    const { results } = await settle(only, observing({ spec: { arn } }));
    expect(results).toMatchObject([{ severity: "fatal", message: expect.stringContaining("not known yet") }]);
  });
});

describe("a function's credentials", () => {
  const PASSWORD = "correct-horse-battery";
  const encoded = Buffer.from(PASSWORD).toString("base64");
  const secretRef = { namespace: "system", name: "login" };
  const secret = { apiVersion: "v1", kind: "Secret", metadata: secretRef };
  const objects = [{ ...secret, data: { password: encoded }, stringData: { region: "eu-west-1" } }];
  const withLogin = step("fn", { credentials: [{ name: "login", source: "Secret", secretRef }] });

  it("are sent, may go into a Secret, and are taken out of messages", async () => {
    const { settle, requests } = await serving((_, response) => {
      compose(response, "secret", { ...secret, data: { password: encoded } });
      compose(response, "main", queue({ region: "eu-west-1" }));
      response.results = [{ severity: 2, message: `used ${PASSWORD} and ${encoded}` }];
      response.conditions = [{ type: "Login", status: 2, reason: "Done", message: `as ${PASSWORD}` }];
    }, objects);
    const run = await settle(pipeline(withLogin), observing({ spec: { region: "eu-west-1" } }));
    const sent = Object.values(requests[0]?.credentials.login?.credentialData?.data ?? {});
    expect(sent.map((bytes) => Buffer.from(bytes).toString())).toEqual([PASSWORD, "eu-west-1"]);
    expect(run.desired.resources.size).toBe(2);
    expect(run.results).toMatchObject([{ message: expect.stringContaining("used (sensitive) and (sensitive)") }]);
    expect(JSON.stringify(run.desired.composite)).toContain("as (sensitive)");
  });

  const fromContext = { type: "FromEnvironmentFieldPath", fromFieldPath: "p", toFieldPath: "spec.forProvider.p" };
  it.each([
    ["a field", (response) => compose(response, "other", queue({ url: `db://me:${PASSWORD}@host` }))],
    ["a field, in base64", (response) => compose(response, "other", queue({ data: encoded }))],
    ["a key", (response) => compose(response, "other", queue({ [PASSWORD]: 1 }))],
    ["a resource's name", (response) => compose(response, PASSWORD, queue())],
    ["a Secret's labels", (response) => compose(response, "s", { ...secret, metadata: { labels: { a: PASSWORD } } })],
    ["the composite", ({ desired }) => Object.assign(desired.composite.resource, { status: { p: PASSWORD } })],
    [
      "a later step's patch",
      (response) =>
        Object.assign(response, { context: { "apiextensions.crossplane.io/environment": { p: PASSWORD } } }),
    ],
  ])("may not be copied into %s", async (_name, handler) => {
    const { settle } = await serving((_, response) => handler(response), objects);
    const run = await settle(pipeline(withLogin, patching(fromContext)));
    expect(run.results).toMatchObject([{ severity: "fatal", message: expect.stringContaining("SecretRef") }]);
    expect(JSON.stringify([run, [...run.desired.resources]])).not.toContain(PASSWORD);
  });

  it("are guarded too when they come as a required Secret", async () => {
    const { settle } = await serving((request, response) => {
      compose(response, "main", queue(request.requiredResources.login?.items[0]?.resource?.data));
    }, objects);
    const requiredResources = [{ requirementName: "login", apiVersion: "v1", kind: "Secret", ...secretRef }];
    const { results } = await settle(pipeline(step("fn", { requirements: { requiredResources } })));
    expect(results).toMatchObject([{ severity: "fatal", message: expect.stringContaining("forProvider.password") }]);
  });

  it("block the step, with no call, if their Secret is missing", async () => {
    const { settle, requests } = await serving(() => undefined);
    const { results } = await settle(pipeline(withLogin));
    expect(results).toMatchObject([{ severity: "fatal", at: ["spec", "pipeline", 0, "credentials", 0] }]);
    expect(requests).toEqual([]);
  });
});
