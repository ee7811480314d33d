import { expect } from "vitest";
import { Accounts } from "../../src/aws/accounts.ts";
import { validationErrorsIn, yamlOf } from "../../src/cli/import/output.ts";
import { readLive } from "../../src/cli/import/read-live.ts";
import { RateLimiters } from "../../src/engine/pacing/rate-limiters.ts";
import { catalogue } from "../../src/kinds/registry.ts";
import type { Filter, ImportMessage, ImportSource } from "../../src/kinds/shared/import/context.ts";
import { manifestsOf, type Style } from "../../src/kinds/shared/import/manifests.ts";
import { HOUR } from "../../src/model/clock.ts";
import type { JsonObject } from "../../src/model/json.ts";
import { OWNER_TAG } from "../../src/model/kind.ts";
import { systemRandom } from "../../src/model/random.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { type Manifests, REGION, type Rig } from "../support/rig.ts";

export const DIALECTS = ["evenkeel", "crossplane", "crossplane-v2"] as const;

export const DENIED = { error: { code: "AccessDeniedException", message: "not allowed", status: 400 } };

interface Written {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; annotations?: Record<string, string> };
  spec: JsonObject & { forProvider: JsonObject };
}

/** Makes resources that nobody has marked, and that the rig's own state does not know. */
export async function existing(rig: Rig, manifests: Manifests) {
  await rig.settle(manifests, { store: new MemoryStore("others"), ownerTag: false });
  rig.clock.advance(HOUR);
  return rig;
}

export async function importFrom(rig: Rig, source: ImportSource, options: Partial<Style & Filter> = {}) {
  const { clock, sandbox } = rig;
  const { names = [], tags = [] } = options;
  const credentials = { accessKeyId: "import", secretAccessKey: "test" };
  const { requestHandler } = sandbox;
  const aws = new Accounts({ clock, endpointUrl: "http://127.0.0.1", credentials, requestHandler }).of();
  const pacing = {
    clock,
    parallel: 10,
    rateLimiters: new RateLimiters(clock),
    random: systemRandom,
    signal: new AbortController().signal,
  };
  const from = sandbox.calls.length;
  const found = await readLive(pacing, aws, source, { region: REGION, filter: { names, tags } });
  const items = manifestsOf(found.resources, { dialect: "evenkeel", ...options });
  const objects = items as unknown as Written[];
  const text = yamlOf(items);
  const lines = (messages: readonly ImportMessage[]) =>
    messages.map(({ subject, message }) => `${subject}: ${message}`);
  return {
    text,
    objects,
    names: objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`),
    object: (name: string) => objects.find(({ kind, metadata }) => `${kind}/${metadata.name}` === name),
    warnings: lines(found.warnings).join("\n"),
    failures: lines([...found.failures, ...validationErrorsIn(text, "output", catalogue)]),
    calls: sandbox.calls.slice(from),
  };
}

/** The whole promise: only reads, no change in the plan, only the owner tag on adoption, and quiet afterwards. */
export async function expectCleanAdoption(rig: Rig, imported: Awaited<ReturnType<typeof importFrom>>) {
  expect(imported.failures).toEqual([]);
  expect(imported.calls.filter(({ write }) => write)).toEqual([]);
  const planned = await rig.plan(imported.text);
  expect(planned.length).toBeGreaterThan(0);
  expect(planned.map(({ address, action, changes, problems }) => ({ address, action, changes, problems }))).toEqual(
    planned.map(({ address }) => ({ address, action: "adopt", changes: [], problems: [] })),
  );
  const adoption = await rig.settle(imported.text, { adopt: "*" });
  for (const { action, input } of adoption.accepted) {
    const { Tags, PatchDocument } = input as { Tags?: object; PatchDocument?: string };
    expect(action).toBe(PatchDocument ? "UpdateResource" : "TagResource");
    if (PatchDocument) expect(JSON.parse(PatchDocument)).toEqual([expect.objectContaining({ path: "/Tags" })]);
    else expect(Object.keys(Tags ?? {})).toHaveLength(1);
    expect(JSON.stringify(input).replaceAll("~1", "/")).toContain(OWNER_TAG);
  }
  expect((await rig.settle(imported.text)).calls.filter(({ write }) => write)).toEqual([]);
  return adoption;
}
