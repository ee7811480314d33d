import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import type { Definition } from "../../src/kinds/definition.ts";
import { DEFINITIONS } from "../../src/kinds/generated/preloaded.ts";
import { specSchemaOf } from "../../src/manifests/json-schema.ts";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { SAMPLES } from "../conformance/samples.ts";
import { load } from "../manifests/load.ts";
import { type Manifest, OperatorRig } from "../operator/operator-rig.ts";
import { LINK, link, propertiesOf, ref } from "../support/cloud-control.ts";
import { thing, thingsApi } from "../support/things.ts";
import { hostOf, prefix, workspace } from "../workspace/setup.ts";
import { leaksIn, marker, quoting, secretOf, slot, unpacked } from "./marker.ts";
import { RecordingRig } from "./recording-rig.ts";

// Each kind's fields come from its definition, and its manifests from the conformance suite, so a new kind is covered.

type Declared = Manifest & { spec: { forProvider: Record<string, unknown> } };

const [OLD, NEW, THEIRS] = [marker("old"), marker("new"), marker("theirs")];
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

/** A Workspace reads its Secrets itself, and has a case of its own. */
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

describe("a marker in a plugin's kind", () => {
  it("is concealed in its fields and its errors, with no code of its own", async () => {
    const rig = new RecordingRig();
    let refusal: string | undefined;
    const { things, kinds } = thingsApi((sound) => ({
      fields: { size: { type: "integer" }, token: { type: "string" } },
      update: (request) => (refusal ? Promise.reject(new Error(refusal)) : sound.update(request)),
    }));
    const declared = thing({ size: slot("size"), token: VALUE });
    await rig.settle([declared, secretOf({ size: "7", value: OLD })], { kinds });
    expect([...things.values()]).toMatchObject([{ fields: { size: 7, token: OLD } }]);
    expect(rig.record("one")?.status.atProvider).toEqual({ id: "t-1", size: "(sensitive)", token: "(sensitive)" });
    refusal = quoting(NEW);
    const rotated = [declared, secretOf({ size: "7", value: NEW })];
    expect((await rig.apply(rotated, { kinds })).problems).toContain("Invalid value: (sensitive)");
    await rig.destroy({ kinds });
    expect([things.size, leaksIn(rig.seen, [OLD, NEW])]).toEqual([0, []]);
  });

  it("is sent to a write-only field when it changes, and is passed on from a sensitive output", async () => {
    const rig = new RecordingRig();
    const { things, calls, kinds } = thingsApi((sound) => ({
      fields: { password: { type: "string", writeOnly: true } },
      sensitiveOutputs: ["key"],
      read: async (request) => {
        const found = await sound.read(request);
        return found && { id: found.id, fields: {}, outputs: { key: THEIRS } };
      },
    }));
    const declared = [thing({ password: VALUE }), link({ Target: ref("one#key") })];
    for (const value of [OLD, OLD, NEW, NEW]) await rig.settle([...declared, secret(value)], { kinds });
    expect(calls).toEqual(["create t-1", "update t-1"]);
    expect([...things.values()]).toMatchObject([{ fields: { password: NEW } }]);
    expect(propertiesOf(rig, LINK)).toMatchObject([{ Target: THEIRS }]);
    expect(leaksIn(rig.seen, [OLD, NEW])).toEqual([]);
  });
});

it("a marker in a ProviderConfig's credentials is in no plan, event, outcome or record", async () => {
  const rig = new RecordingRig();
  const credentials = { source: "Secret", secretRef: { name: "app", key: "value" } };
  const metadata = { name: "default" };
  const declared = [
    link(),
    { apiVersion: "aws.evenkeel.dev/v1beta1", kind: "ProviderConfig", metadata, spec: { credentials } },
  ];
  const ini = `[default]\naws_access_key_id = team\naws_secret_access_key = ${OLD}\naws_session_token = ${NEW}\n`;
  const refusal = await rig.apply([...declared, secret(OLD)]).catch(String);
  expect([refusal, leaksIn(refusal)]).toEqual([expect.stringContaining("Give INI text"), []]);
  await rig.plan([...declared, secret(ini)]);
  expect((await rig.settle([...declared, secret(ini)])).accepted).toMatchObject([{ accessKeyId: "team" }]);
  expect(leaksIn(rig.seen, [OLD, NEW, ini])).toEqual([]);
});

it.skipIf(!prefix)("a marker in a Workspace reaches OpenTofu, and no plan, event, outcome or record", async (test) => {
  const rig = new RecordingRig();
  const keys = { value: OLD };
  const { workspaces, trace } = hostOf(test, keys);
  // It keeps the values out of OpenTofu's own state, which is stored as it is.
  const module = `
    variable "token" {}
    resource "terraform_data" "a" {
      provisioner "local-exec" {
        command = "echo $WORD \${var.token} >> $TRACE; test $(wc -l < $TRACE) = 2"
      }
    }`;
  const fields = { vars: [{ key: "token", value: VALUE }], env: [{ name: "WORD", value: VALUE }], retryAfter: "never" };
  const declared = workspace(module, fields);
  expect((await rig.apply([declared, secret(OLD)], { workspaces })).problems).toContain("exit status 1");

  // A corrected Secret is a change of spec, and so earns another try.
  keys.value = NEW;
  await rig.settle([declared, secret(NEW)], { workspaces });
  expect(trace()).toEqual([`${OLD} ${OLD}`, `${NEW} ${NEW}`]);
  expect(leaksIn(rig.seen, [OLD, NEW])).toEqual([]);
});
