// Create, quiet, an outsider's change, adoption and delete. What exists is judged by moto, and what was sent by the gateway.

import { expect } from "vitest";
import { OWNER_TAG } from "../../../src/model/kind.ts";
import { MemoryStore } from "../../../src/testing/memory-store.ts";
import type { ProviderRig } from "../support/rig.ts";
import { DELETE, type Subject } from "./subject.ts";

export async function expectQuiet({ rig }: Subject, manifests: readonly unknown[], when: string): Promise<void> {
  const { resources, writes } = await rig.plan(manifests);
  expect(writes, `a plan's writes ${when}`).toEqual([]);
  expect(
    resources.filter(({ action }) => action !== "none"),
    `a plan ${when}`,
  ).toEqual([]);
  expect((await rig.settle(manifests)).writes, `an apply's writes ${when}`).toEqual([]);
}

async function withStore<T>(rig: ProviderRig, store: MemoryStore, work: () => Promise<T>): Promise<T> {
  const own = rig.store;
  rig.store = store;
  return work().finally(() => {
    rig.store = own;
  });
}

async function putsRight(subject: Subject, made: unknown[]): Promise<void> {
  const { rig, sample, fields, address } = subject;
  const change = sample.change?.(rig);
  const tagged =
    change && fields.tags ? { tags: { ...fields.tags, ...(change.tags ?? {}), theirs: "kept" } } : undefined;
  const theirs = rig.store.copy();
  await withStore(rig, theirs, async () => {
    if (tagged) await rig.settle(subject.manifests({ tags: { ...(fields.tags ?? {}), theirs: "kept" } }));
    if (sample.tamper) await sample.tamper(rig, subject.externalNameOf());
    else if (change) await rig.settle(subject.manifests({ ...change, ...tagged }));
    else await rig.settle(subject.needs, DELETE);
  });
  const tampered = await subject.read();
  expect(tampered, "after the outsider").toHaveLength(change ? 1 : 0);
  expect(tampered, "after the outsider").not.toEqual(made);

  const { resources, writes } = await rig.plan(subject.manifests());
  const differing = sample.resets ? [sample.resets] : Object.keys(change ?? {});
  const changed = new Set(differing.map((field) => field.replace(/(Secret)?Ref$/, "")));
  const planned = resources.find((resource) => resource.address === address);
  expect(writes, "a plan's writes").toEqual([]);
  expect(planned, "the plan after the outsider").toMatchObject({ action: changed.size > 0 ? "update" : "create" });
  if (changed.size > 0) {
    const shown = new Set(planned?.changes.map(({ path }) => /^\w+/.exec(path)?.[0].replace(/SecretRef$/, "")));
    expect(shown, "the fields in the plan").toEqual(changed);
  }
  await rig.settle(subject.manifests());
  expect(await subject.read(), "after the repair").toEqual(made);
  await expectQuiet(subject, subject.manifests(), "after the repair");
  if (!tagged) return;
  const after = await withStore(rig, theirs, () => rig.plan(subject.manifests({ tags: { theirs: "kept" } })));
  const paths = after.resources.flatMap(({ changes }) => changes.map(({ path }) => path));
  expect(paths.join(), "the outsider's tag").not.toContain("theirs");
}

/** `annotated` has the ids of its prerequisites. */
async function isFoundByTags(subject: Subject, annotated: readonly unknown[]): Promise<void> {
  const { rig, sample, fields, address } = subject;
  const [service, kind] = sample.kind.toLowerCase().split(".");
  const tags = { "crossplane-kind": `${kind}.${service}.aws.upbound.io`, "crossplane-name": rig.name };
  await withStore(rig, rig.store.copy(), () =>
    rig.settle(subject.manifests({ tags: { ...(fields.tags ?? {}), ...tags } })),
  );
  // A listing of tags is kept for a while.
  await rig.wait(60_000);
  const manifests = [...annotated.slice(0, -1), subject.manifests().at(-1)];
  const { resources } = await withStore(rig, new MemoryStore("stack-c"), () => rig.plan(manifests));
  const { action, problems } = resources.find((resource) => resource.address === address) ?? {};
  expect(action, `a plan from its manifest alone: ${JSON.stringify(problems)}`).toBe("adopt");
}

/** Returns the manifests that the new state was given. */
async function adopts(subject: Subject, made: unknown[]) {
  const { rig, sample } = subject;
  const id = subject.externalNameOf();
  const manifests = subject.manifests().map((manifest) => {
    if (!("spec" in manifest)) return manifest;
    const address = `${manifest.apiVersion.split(".")[0]}.${manifest.kind}/${manifest.metadata.name}`;
    if (address === subject.address && !sample.idFromAws) return manifest;
    const annotations = { "crossplane.io/external-name": subject.externalNameOf(address) };
    return { ...manifest, metadata: { ...manifest.metadata, annotations } };
  });
  if (sample.idFromAws && subject.fields.tags && !sample.unsearchable) await isFoundByTags(subject, manifests);
  rig.store = new MemoryStore("stack-b");
  const { calls } = await rig.settle(manifests, { adopt: "*" });
  const others = calls.filter(({ isWrite, text }) => isWrite && !text.includes(OWNER_TAG));
  expect(others, `an adoption's writes, other than the owner tag: ${others.map(({ text }) => text)}`).toEqual([]);
  if (!sample.idIsInvented) expect(subject.externalNameOf(), "what was adopted").toBe(id);
  expect(await subject.read(), "after adoption").toEqual(made);
  await expectQuiet(subject, manifests, "after adoption");
  return manifests;
}

export async function goThroughLifeCycle(subject: Subject): Promise<void> {
  const { rig } = subject;
  if (subject.needs.length > 0) await rig.settle(subject.needs);
  expect(await subject.read(), "before the create").toEqual([]);
  expect((await rig.settle(subject.manifests())).writes, "the create's writes").not.toEqual([]);
  const made = await subject.read();
  expect(made, "after the create").toHaveLength(1);
  await expectQuiet(subject, subject.manifests(), "after the create");

  await putsRight(subject, made);
  const manifests = await adopts(subject, made);

  await rig.settle(manifests.slice(0, -1), DELETE);
  expect(await subject.read(), "after the delete").toEqual([]);
  expect(rig.store.record(subject.address), "the record after the delete").toBeUndefined();
}
