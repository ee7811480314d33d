// Compositions to run, and the loop that fetches what their functions answer.

import { onTestFinished } from "vitest";
import { RemoteFunctions } from "../../../src/compose/pipeline/remote.ts";
import { Pipelines } from "../../../src/compose/pipeline/run.ts";
import { Unknown } from "../../../src/compose/value.ts";
import { type Handler, startFunction } from "./function-server.ts";

export const queue = (forProvider = {}) => ({
  apiVersion: "sqs.aws.upbound.io/v1beta1",
  kind: "Queue",
  spec: { forProvider },
});
export const step = (name: string, more = {}) => ({ step: name, functionRef: { name }, ...more });
export const pipeline = (...steps) => ({ spec: { mode: "Pipeline", pipeline: steps } });
export const unknownFrom = (from: string, ...path: string[]) => new Unknown([{ from, path }]);

/** A step that composes the queue `main` with these patches. */
export const patching = (...patches) =>
  step("patches", {
    input: {
      apiVersion: "pt.fn.crossplane.io/v1beta1",
      kind: "Resources",
      resources: [{ name: "main", base: queue(), patches }],
    },
  });

export function observing(composite = {}, resources = {}, existing = Object.keys(resources)) {
  return {
    composite: { apiVersion: "example.org/v1", kind: "XApp", metadata: { name: "app" }, spec: {}, ...composite },
    resources: new Map<string, never>(Object.entries(resources)),
    existing: new Set(existing),
  };
}

export function pipelinesWith(addresses = {}, objects: unknown[] = [], timeoutMs?: number) {
  const remote = new RemoteFunctions(new Map(Object.entries(addresses)), timeoutMs);
  onTestFinished(() => remote.close());
  const pipelines = new Pipelines({ objects, remote });
  async function settle(composition, observed = observing()) {
    while (pipelines.run(composition, observed).isPending) await remote.fetchPending();
    return pipelines.run(composition, observed);
  }
  return { remote, pipelines, settle };
}

/** Serves the function named `fn` until the test ends. */
export async function serving(handler: Handler, objects: unknown[] = [], timeoutMs?: number) {
  const server = await startFunction(handler);
  onTestFinished(server.stop);
  return { ...server, ...pipelinesWith({ fn: server.address }, objects, timeoutMs) };
}

export const fieldsOf = (run, name = "main") => run.desired.resources.get(name)?.resource.spec.forProvider;
