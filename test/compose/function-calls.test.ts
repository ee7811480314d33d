import { FunctionRunnerServiceService, normal, to, warning } from "@crossplane-org/function-sdk-typescript";
import { Server } from "@grpc/grpc-js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { checkFunctionAddress } from "../../src/compose/pipeline/address.ts";
import { decodeStruct, encodeStruct } from "../../src/protobuf/struct.ts";
import {
  fieldsOf,
  observing,
  patching,
  pipeline,
  pipelinesWith,
  queue,
  serving,
  step,
} from "./support/function-pipelines.ts";
import { compose, listen, startFunction } from "./support/function-server.ts";

const only = pipeline(step("fn"));
const fatal = (text) => [expect.objectContaining({ severity: "fatal", message: expect.stringContaining(text) })];
const numbered = (length) => Array.from({ length }, (_, n) => observing({ spec: { n } }));

describe("a function that is called over gRPC", () => {
  it("gets its input, and every kind of value comes back unchanged", async () => {
    const input = { text: "é", empty: "", zero: 0, half: 0.5, no: false, nothing: null, list: [[], {}, [1]], map: {} };
    const { settle, requests } = await serving((request, response) => compose(response, "main", queue(request.input)));
    const run = await settle(pipeline(step("fn", { input })));
    expect(requests.map((request) => request.input)).toEqual([input]);
    expect(fieldsOf(run)).toEqual(input);
    expect(run).toMatchObject({ callsRemote: true, results: [] });
    expect(run.desired.resources.get("main")?.at).toEqual(["spec", "pipeline", 0]);
  });

  it("is called once for one request, until the cache is dropped", async () => {
    const { settle, requests, remote, pipelines } = await serving(() => undefined);
    expect(pipelines.run(only, observing()).isPending).toBe(true);
    await Promise.all([remote.fetchPending(), remote.fetchPending()]);
    await settle(only);
    expect([requests.length, remote.hasPending]).toEqual([1, false]);
    remote.forget();
    await settle(only);
    expect(requests).toHaveLength(2);
  });

  it("hands its context to the next step, and keeps the places of what it passes through", async () => {
    const { settle } = await serving((_, response) => {
      response.context = { "apiextensions.crossplane.io/environment": { region: "eu-west-1" } };
    });
    const patch = { type: "FromEnvironmentFieldPath", fromFieldPath: "region", toFieldPath: "spec.forProvider.region" };
    const steps = [step("fn"), patching(patch)];
    const before = await settle(pipeline(...steps));
    const after = await settle(pipeline(...steps, step("fn", { step: "again" })));
    expect(fieldsOf(after)).toEqual({ region: "eu-west-1" });
    expect(after.desired.resources.get("main")?.patches).toHaveLength(1);
    expect(after.desired.resources).toEqual(before.desired.resources);
  });

  it("reports results, readiness and its own conditions", async () => {
    const { settle } = await serving((_, response) => {
      normal(response, "fine");
      warning(response, "w".repeat(50_000));
      compose(response, "main", queue());
      Object.assign(response.desired?.resources.main ?? {}, { ready: 2 });
      response.conditions = ["Ready", "Backed"].map((type) => ({ type, status: 2, reason: "Done" }));
    });
    const { results, desired } = await settle(only);
    expect(results.map(({ severity }) => severity)).toEqual(["normal", "warning"]);
    expect(results[1]?.message.length).toBeLessThan(2100);
    expect(desired.resources.get("main")?.ready).toBe(false);
    expect(desired.composite).toEqual({ status: { conditions: [{ type: "Backed", status: "True", reason: "Done" }] } });
  });

  it("ends the pipeline with a fatal result", async () => {
    const { settle, requests } = await serving(() => {
      throw new Error("no such size");
    });
    const run = await settle(pipeline(patching(), step("fn"), step("fn", { step: "again" })));
    expect(run.results).toEqual(fatal("failed: no such size"));
    expect([requests.length, run.desired.resources.size]).toEqual([1, 0]);
  });

  it("outranks a built-in function", async () => {
    const { settle, requests } = await serving(() => undefined);
    const run = await settle(pipeline({ ...patching(), functionRef: { name: "fn" } }));
    expect([requests.length, run.desired.resources.size]).toEqual([1, 0]);
  });

  it("is called at v1beta1 if it has no v1", async () => {
    const server = new Server();
    onTestFinished(() => server.forceShutdown());
    const { runFunction } = FunctionRunnerServiceService;
    server.addService(
      { runFunction: { ...runFunction, path: runFunction.path.replace(".v1.", ".v1beta1.") } },
      {
        runFunction: ({ request }, reply) => {
          const response = to(request);
          compose(response, "main", queue({ name: "old" }));
          reply(null, response);
        },
      },
    );
    expect(fieldsOf(await pipelinesWith({ fn: await listen(server) }).settle(only))).toEqual({ name: "old" });
  });

  it("is not called through a proxy of the environment", async () => {
    const [proxy, { settle, requests }] = [await serving(() => undefined), await serving(() => undefined)];
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv("grpc_proxy", `http://${proxy.address}`).stubEnv("no_grpc_proxy", "").stubEnv("no_proxy", "");
    expect((await settle(only)).results).toEqual([]);
    expect(requests).toHaveLength(1);
  });

  it("is not called at an address in a manifest, and the message says how to run it", async () => {
    const { address, requests } = await serving(() => undefined);
    const annotations = { "render.crossplane.io/runtime-development-target": address };
    const spec = { package: "example.org/function-kcl:v1" };
    const object = { apiVersion: "pkg.crossplane.io/v1beta1", kind: "Function", metadata: { name: "fn", annotations } };
    const { results } = await pipelinesWith({}, [{ ...object, spec }]).settle(only);
    expect(results).toEqual(fatal('example.org/function-kcl:v1 --insecure"'));
    expect(results).toEqual(fatal("--function fn=localhost:9443"));
    expect(requests).toEqual([]);
  });
});

describe("a function that misbehaves", () => {
  it("fails every request once it is unreachable, and is tried again after forget", async () => {
    const { address, stop, settle, remote, pipelines } = await serving(() => undefined);
    stop();
    expect((await settle(only)).results).toEqual(fatal(`cannot be reached at ${address}`));
    expect(pipelines.run(only, observing({ spec: { n: 1 } })).results).toEqual(fatal("cannot be reached"));
    const restarted = await startFunction(() => undefined, Number(address.split(":")[1]));
    onTestFinished(restarted.stop);
    remote.forget();
    expect((await settle(only)).results).toEqual([]);
    expect(restarted.requests).toHaveLength(1);
  });

  it("gets at most eight calls if it never answers", async () => {
    const { remote, pipelines, requests } = await serving(() => new Promise(() => undefined), [], 200);
    for (const observed of numbered(50)) pipelines.run(only, observed);
    await remote.fetchPending();
    expect(requests.length).toBeLessThanOrEqual(8);
    for (const observed of numbered(50)) expect(pipelines.run(only, observed).results).toEqual(fatal("did not answer"));
  });

  it("is called again after an abort, which is not cached as a failure", async () => {
    const controller = new AbortController();
    const { remote, pipelines, settle, requests } = await serving(() => controller.abort(new Error("stopped")));
    pipelines.run(only, observing());
    await expect(remote.fetchPending(controller.signal)).rejects.toThrow("stopped");
    expect((await settle(only)).results).toEqual([]);
    expect(requests).toHaveLength(2);
  });

  const nested = (depth) => (depth === 0 ? {} : { a: nested(depth - 1) });
  it.each([
    ["at most 4 MiB", (response) => compose(response, "main", queue({ name: "x".repeat(5_000_000) }))],
    ["nested more than 100", (response) => compose(response, "main", nested(120))],
    ["NaN is not a number", (response) => compose(response, "main", queue({ delay: Number.NaN }))],
    ["more than 2000", (response) => Array.from({ length: 2001 }, (_, n) => compose(response, `r${n}`, {}))],
  ])("is refused with: %s", async (message, handler) => {
    const { settle } = await serving((_, response) => handler(response));
    expect((await settle(only)).results).toEqual(fatal(message));
  });
});

describe("the resources that a function requires", () => {
  const map = (namespace, name, team) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { namespace, name, labels: { team } },
  });
  const objects = [map("b", "one", "x"), map("a", "two", "x"), map("a", "one", "y"), null, "text"];
  const kind = { apiVersion: "v1", kind: "ConfigMap" };
  const names = (found) =>
    Object.fromEntries(
      Object.entries(found).map(([key, { items }]) => [
        key,
        items.map(({ resource: { metadata } }) => `${metadata.namespace}/${metadata.name}`),
      ]),
    );

  it("are found by name, labels and namespace, under both fields and from the step", async () => {
    const matchLabels = { labels: { team: "x" } };
    const { settle, requests } = await serving((_, response) => {
      response.context = { seen: true };
      response.requirements = {
        extraResources: { labelled: { ...kind, matchLabels } },
        resources: {
          near: { ...kind, matchLabels, namespace: "b" },
          absent: { ...kind, matchName: "three", namespace: "a" },
          all: kind,
        },
        schemas: {},
      };
    }, objects);
    const requiredResources = [{ requirementName: "first", ...kind, namespace: "a", name: "one" }];
    await settle(pipeline(step("fn", { requirements: { requiredResources } })));
    expect(requests.map((request) => names(request.requiredResources))).toEqual([
      { first: ["a/one"] },
      { first: ["a/one"], near: ["b/one"], absent: [], all: ["a/one", "a/two", "b/one"] },
    ]);
    expect(names(requests[1]?.extraResources)).toEqual({ labelled: ["a/two", "b/one"] });
    expect(requests[1]?.context).toEqual({ seen: true });
  });

  it("include the schema of an XRD", async () => {
    const versions = [{ name: "v1", schema: { openAPIV3Schema: { type: "object" } } }];
    const xrd = {
      apiVersion: "apiextensions.crossplane.io/v2",
      kind: "CompositeResourceDefinition",
      spec: { group: "example.org", names: { kind: "XApp" }, versions },
    };
    const schemas = { app: { apiVersion: "example.org/v1", kind: "XApp" }, other: kind };
    const { settle, requests } = await serving(
      (_, response) => Object.assign(response, { requirements: { extraResources: {}, resources: {}, schemas } }),
      [xrd],
    );
    await settle(only);
    expect(requests[1]?.requiredSchemas).toEqual({ app: { openapiV3: { type: "object" } }, other: {} });
  });

  it("must stop changing within six calls", async () => {
    const { settle, requests } = await serving((request, response) => {
      const count = (request.context?.count ?? 0) + 1;
      response.context = { count };
      response.requirements = { extraResources: {}, resources: { [count]: kind }, schemas: {} };
    });
    expect((await settle(only)).results).toEqual(fatal("still required different resources"));
    expect(requests).toHaveLength(6);
  });
});

it("treats __proto__ as an ordinary key on the wire", () => {
  const text = '{"__proto__":{"constructor":1}}';
  expect(JSON.stringify(decodeStruct(encodeStruct(JSON.parse(text))))).toBe(text);
});

it("takes only HOST:PORT as an address", () => {
  const good = ["localhost:9443", "127.0.0.1:1", "[::1]:65535"];
  const bad = ["", "localhost", ":9443", "http://localhost:1", "localhost:0", "localhost:65536", "unix:/a", "[a]:1"];
  expect([...good, ...bad].filter((address) => !checkFunctionAddress(address))).toEqual(good);
});
