import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import type { Definition } from "../../src/kinds/definition.ts";
import { DEFINITIONS } from "../../src/kinds/generated/preloaded.ts";
import { specSchemaOf } from "../../src/manifests/json-schema.ts";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { SAMPLES } from "../conformance/samples.ts";
import { load } from "../manifests/load.ts";
import { type Manifest, OperatorRig } from "../operator/operator-rig.ts";
import { leaksIn, marker, quoting, secretOf, slot, unpacked } from "./marker.ts";
import { RecordingRig } from "./recording-rig.ts";

// Each kind's fields come from its definition, and its manifests from the conformance suite, so a new kind is covered.

type Declared = Manifest & { spec: { forProvider: Record<string, unknown> } };

const [OLD, NEW] = [marker("old"), marker("new")];
const VALUE = slot("value");
const secret = (value: string) => secretOf({ value });

/** For the fields that take neither any text nor a map of it. */
const PLANTERS: Record<string, (given: unknown) => unknown> = {
  content: (given) => JSON.stringify({ ...JSON.parse(String(given)), Id: VALUE }),
  desiredState: (given) => ({
    ...(given as object),
    Password: VALUE,
    Engine: `pg://app:${VALUE}@host`,
    Tags: [{ Key: "token", Value: VALUE }],
  }),
};

const fieldsOf = ({ dialects: [ours] }: Definition) =>
  (ours && specSchemaOf(ours).properties?.forProvider?.properties) ?? {};
const isOf = ({ dialects }: Definition, { apiVersion, kind }: Manifest) =>
  dialects.some((dialect) => dialect.apiVersion === apiVersion && dialect.kind === kind);

function inOurGroup(object: Declared): Declared {
  const { apiVersion = object.apiVersion } = DEFINITIONS.find((one) => isOf(one, object))?.dialects[0] ?? {};
  return { ...object, apiVersion };
}

/** The first sample that has the kind, with each object in evenkeel's own group. */
function sampleOf(definition: Definition) {
  const candidates = SAMPLES.flatMap(({ versions: [first], schemas = [] }) =>
    Array.isArray(first) ? [{ objects: first.map(inOurGroup), schemas }] : [],
  );
  const sample = candidates.find(
    ({ objects }) => objects.some((object) => isOf(definition, object)) && load(objects).messages.length === 0,
  );
  if (!sample) throw new Error(`No sample has a ${definition.name} that evenkeel's own group takes.`);
  const subject = sample.objects.find((object) => isOf(definition, object)) as Declared;
  const withFields = (fields: object) =>
    sample.objects.map((object) =>
      object === subject
        ? { ...object, spec: { ...object.spec, forProvider: { ...object.spec.forProvider, ...fields } } }
        : object,
    );
  return { subject, schemas: sample.schemas, withFields };
}

function plantedIn(definition: Definition) {
  const { subject, schemas, withFields } = sampleOf(definition);
  const planted = Object.keys(definition.secretFields ?? {}).map((name) => {
    const plain = fieldsOf(definition)[name]?.type === "object" ? { token: VALUE } : `the ${VALUE}`;
    return [name, PLANTERS[name]?.(subject.spec.forProvider[name]) ?? plain];
  });
  return { subject, schemas, objects: withFields(Object.fromEntries(planted)) };
}

const refusing = (value: string) => ({
  match: { when: ({ write, input }) => write && JSON.stringify(input).includes("zq7") },
  effect: { error: { code: "ValidationException", message: quoting(value) } },
});

/** A Workspace reads its Secrets itself, and test/workspace searches its outputs. */
const TAKING_SECRETS = DEFINITIONS.filter(({ secretFields, readsSecrets }) => secretFields && !readsSecrets);

it("finds a marker in each form that it searches for", () => {
  const packed = gzipSync(`{"memo":"${OLD}"}`).toString("base64");
  const forms = [...quoting(OLD).split(" | "), packed];
  expect(forms.filter((form) => leaksIn({ form }).length === 0)).toEqual([]);
});

describe.each(TAKING_SECRETS)("a marker in each secret field of $name", (definition) => {
  it("reaches AWS, and no plan, event, outcome or record, from its creation to its destruction", async () => {
    const { objects, schemas } = plantedIn(definition);
    const rig = new RecordingRig(schemas);
    await rig.plan([...objects, secret(OLD)]);
    await rig.settle([...objects, secret(OLD)]);
    expect(JSON.stringify(rig.sandbox.snapshot())).toContain(OLD);
    expect((await rig.settle([...objects, secret(OLD)])).writes).toEqual([]);

    // Another process rotates it, and so has never seen the value that reads show.
    rig.clock.advance(HOUR);
    const [rotated, options] = [[...objects, secret(NEW)], { allowDestroy: "*", retryNow: true }];
    const changes = (await rig.plan(rotated)).flatMap((plan) => plan.changes);
    expect(changes).toContainEqual({ path: expect.any(String), from: "(sensitive)", to: "(sensitive)" });
    rig.sandbox.addFault(refusing(NEW));
    await rig.apply(rotated, options);
    expect(JSON.stringify(rig.seen)).toContain("Invalid value: (");
    await rig.settle(rotated, options);
    expect(JSON.stringify(rig.sandbox.snapshot())).toContain(NEW);

    await rig.plan([], { prune: true });
    await rig.destroy();
    expect(leaksIn(rig.seen, [OLD, NEW])).toEqual([]);
    expect(rig.sent()).not.toMatch(/\(sensitive|known later|\$\{secret/);
  });

  it("is in nothing that the operator writes or logs", async ({ onTestFinished }) => {
    const { subject, objects, schemas } = plantedIn(definition);
    const rig = new OperatorRig();
    onTestFinished(() => rig.stop());
    for (const schema of schemas) rig.sandbox.addSchema(schema);
    const written: unknown[] = [];
    const send = rig.kube.send.bind(rig.kube);
    rig.kube.send = (method, path, options) => {
      written.push(options?.body);
      return send(method, path, options);
    };
    rig.apply(...objects, secret(OLD));
    rig.start();
    await rig.wait(30 * MINUTE);
    expect(rig.stateOf(subject)).toBe("settled");

    rig.sandbox.addFault(refusing(NEW));
    rig.apply(secret(NEW));
    await rig.wait(MINUTE);
    expect(rig.stateOf(subject)).toMatch(/Invalid value: \(|consent is needed/);
    rig.remove(secret(NEW), ...objects);
    await rig.wait(30 * MINUTE);

    expect(unpacked(JSON.stringify(written)).join()).toContain("(sensitive)");
    expect(leaksIn([written, rig.log], [OLD, NEW])).toEqual([]);
  });
});

describe.each(DEFINITIONS.filter(({ readsSecrets }) => !readsSecrets))("$name", (definition) => {
  it("refuses a secret in each of its other fields, before anything is read", () => {
    const { withFields } = sampleOf(definition);
    for (const name of Object.keys(fieldsOf(definition)).filter((field) => !definition.secretFields?.[field])) {
      const { messages } = load([...withFields({ [name]: VALUE }), secret(OLD)]);
      expect(messages[0]).toMatch(new RegExp(`^a.yaml:\\d+: error: spec.forProvider.${name}: cannot hold a secret`));
      expect(leaksIn(messages)).toEqual([]);
    }
  });
});
