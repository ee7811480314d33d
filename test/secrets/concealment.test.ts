import { describe, expect, it } from "vitest";
import { plan } from "../../src/engine/plan.ts";
import { catalogue } from "../../src/kinds/registry.ts";
import { loadManifests } from "../../src/manifests/load.ts";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { digestOf } from "../../src/model/json.ts";
import { DATABASE, database, LINK, link, propertiesOf, ref, resource } from "../support/cloud-control.ts";
import { leaksIn, marker, quoting, secretOf, slot } from "./marker.ts";
import { RecordingRig } from "./recording-rig.ts";

const [OLD, NEW, THEIRS] = [marker("old"), marker("new"), marker("theirs")];
const VALUE = slot("value");
const secret = (value: string) => secretOf({ value });
const CHANGED = { from: "(sensitive)", to: "(sensitive)" };
const string = { type: "string" };

const FUNCTION = {
  ...DATABASE,
  typeName: "Test::Data::Function",
  properties: {
    ...DATABASE.properties,
    Mode: { type: "string", enum: ["fast", "zq7Marker9xvA"] },
    Debug: { type: "boolean" },
    Public: { type: "boolean" },
    Variables: { type: "object", additionalProperties: string },
    Policy: { type: ["object", "string"] },
  },
  conditionalCreateOnlyProperties: [],
};
const fn = (state: object) => resource("fn", FUNCTION.typeName, { Name: "f", Engine: "js", ...state });
const newRig = () => new RecordingRig([DATABASE, LINK, FUNCTION]);
const liveOf = (rig: RecordingRig) => propertiesOf(rig, FUNCTION)[0];
const shownOf = (rig: RecordingRig, name = "fn") => JSON.parse(String(rig.record(name)?.status.atProvider?.properties));
const edit = (rig: RecordingRig, change: object) =>
  rig.sandbox.editCloudResource(FUNCTION.typeName, "f", (properties) => Object.assign(properties, change));

describe("a sensitive property", () => {
  it("is concealed by its place, so that a short value hides nothing else", async () => {
    const rig = newRig();
    const declared = fn({
      Debug: slot("flag"),
      Public: true,
      Size: slot("digit"),
      Variables: { LETTER: slot("letter"), PLAIN: "a", ONE: "1" },
      Tags: [
        { Key: "hidden", Value: slot("letter") },
        { Key: "open", Value: "a" },
      ],
    });
    const manifests = [declared, secretOf({ flag: "true", digit: "1", letter: "a" })];
    const concealed = {
      Debug: "(sensitive)",
      Public: true,
      Size: "(sensitive)",
      Variables: { LETTER: "(sensitive)", PLAIN: "a", ONE: "1" },
      Tags: expect.arrayContaining([
        { Key: "hidden", Value: "(sensitive)" },
        { Key: "open", Value: "a" },
      ]),
    };
    const [created] = await rig.plan(manifests);
    expect(Object.fromEntries(created?.changes.map(({ path, to }) => [path, to]) ?? [])).toMatchObject(concealed);
    await rig.settle(manifests);
    expect(liveOf(rig)).toMatchObject({ Debug: true, Size: 1, Variables: { LETTER: "a" } });
    expect(shownOf(rig)).toMatchObject(concealed);

    const error = { code: "InvalidRequestException", message: "Value 'b' is not a valid bucket" };
    rig.sandbox.addFault({ match: { action: "UpdateResource" }, effect: { error } });
    const refused = await rig.apply([declared, secretOf({ flag: "true", digit: "1", letter: "b" })]);
    expect(refused.problems).toContain("Value '(sensitive)' is not a valid bucket");
  });

  it("conceals an outsider's value, in its drift and in an error that quotes it", async () => {
    const rig = newRig();
    const manifests = [fn({ Variables: { URL: `pg://app:${VALUE}@db/shop` } }), secret(OLD)];
    await rig.settle(manifests);
    rig.clock.advance(HOUR);
    edit(rig, { Variables: { URL: THEIRS } });
    expect((await rig.plan(manifests))[0]?.changes).toEqual([{ path: "Variables.URL", ...CHANGED }]);
    rig.sandbox.failNextRequest({ errorCode: "InvalidRequest", message: quoting(THEIRS) });
    expect((await rig.apply(manifests)).problems).toContain("Invalid value: (sensitive)");
    // The next process has never read that value.
    rig.sandbox.failNextRequest({ errorCode: "InvalidRequest", message: quoting(THEIRS) });
    await rig.apply(manifests, { retryNow: true, killAfter: ({ action }) => action === "GetResourceRequestStatus" });
    expect((await rig.apply(manifests)).problems).toContain("A request of an earlier run or manifest failed");
    await rig.settle(manifests, { retryNow: true });
    expect(liveOf(rig)?.Variables).toEqual({ URL: `pg://app:${OLD}@db/shop` });
    expect(leaksIn(rig.seen)).toEqual([]);
  });

  it("stays concealed once the manifest gives a plain value, until that is live", async () => {
    const rig = newRig();
    await rig.settle([fn({ Variables: { TOKEN: VALUE } }), secret(OLD)]);
    const plain = [fn({ Variables: { TOKEN: "public" } })];
    expect((await rig.plan(plain))[0]?.changes).toEqual([{ path: "Variables.TOKEN", ...CHANGED }]);
    await rig.settle(plain);
    await rig.settle(plain);
    await rig.settle(plain);
    expect(shownOf(rig).Variables).toEqual({ TOKEN: "public" });
    expect(leaksIn(rig.seen)).toEqual([]);
  });

  it("needs no write when a plain value moves into a Secret", async () => {
    const rig = newRig();
    await rig.settle([database({ Engine: "postgres", Password: "in-git-so-far" })]);
    const moved = [
      database({ Engine: slot("engine"), Password: VALUE }),
      secretOf({ engine: "postgres", value: "in-git-so-far" }),
    ];
    expect((await rig.settle(moved)).writes).toEqual([]);
    expect(JSON.stringify(rig.store.records())).not.toMatch(new RegExp(`postgres|${digestOf("postgres")}`));
  });

  it("is concealed wherever AWS copies it, even with no Secret at hand", async () => {
    const rig = newRig();
    const manifests = [fn({ Password: VALUE }), secret(OLD)];
    await rig.settle(manifests);
    edit(rig, { Storage: `pg://app:${encodeURIComponent(OLD)}@db` });
    await rig.settle(manifests);
    await rig.settle([fn({ Password: VALUE }), secret(NEW)]);
    expect(shownOf(rig).Storage).toBe("(sensitive)");
    await rig.destroy();
    expect(leaksIn(rig.seen)).toEqual([]);
  });

  it("is escaped inside JSON text, at any depth, and a JSON secret's own keys are not shown", async () => {
    const rig = newRig();
    const awkward = `"},\\ \n${OLD}`;
    const Policy = JSON.stringify({ Statement: [{ Effect: "Allow", Condition: { token: VALUE } }] });
    const text = JSON.stringify({ Name: "f", Engine: "js", Policy, Variables: { CONFIG: slot("json") } });
    const json = JSON.stringify({ [marker("key")]: "x" });
    await rig.settle([resource("fn", FUNCTION.typeName, text), secretOf({ value: awkward, json })]);
    const live = liveOf(rig);
    const policy = typeof live?.Policy === "string" ? JSON.parse(live.Policy) : live?.Policy;
    expect([policy.Statement[0].Condition.token, live?.Variables]).toEqual([awkward, { CONFIG: json }]);
    expect(shownOf(rig)).toMatchObject({ Engine: "js", Policy: "(sensitive)" });
    expect(leaksIn(rig.seen)).toEqual([]);
  });

  it("withholds the error of a request that was sent before a rotation", async () => {
    const rig = newRig();
    const declared = fn({ Variables: { TOKEN: VALUE } });
    rig.sandbox.failNextRequest({ errorCode: "InvalidRequest", message: quoting(OLD) });
    await rig.apply([declared, secret(OLD)], { killAfter: ({ action }) => action === "GetResourceRequestStatus" });
    await rig.apply([declared, secret(NEW)]);
    expect(JSON.stringify(rig.seen)).toMatch(/A request of an earlier run or manifest failed.*The next try shows why/);
    expect(leaksIn(rig.seen)).toEqual([]);
  });

  it("withholds no late error of a resource beside it that has no secret", async () => {
    const rig = newRig();
    const hidden = [fn({ Variables: { TOKEN: VALUE } }), secret(OLD)];
    await rig.settle([...hidden, link({ Target: "a" })]);
    rig.sandbox.failNextRequest({ errorCode: "InvalidRequest", message: "b is no target" });
    const killAfter = ({ action }) => action === "GetResourceRequestStatus";
    await rig.apply([...hidden, link({ Target: "b" })], { killAfter });
    await rig.apply([...hidden, link({ Target: "c" })]);
    expect(JSON.stringify(rig.seen)).toContain("b is no target");
  });

  it("leaves an ARN alone whose own words are the same as a secret", async () => {
    const rig = newRig();
    const Storage = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:other";
    const manifests = [fn({ Password: VALUE }), secret("secretsmanager")];
    await rig.settle(manifests);
    edit(rig, { Storage });
    await rig.settle(manifests);
    expect(shownOf(rig)).toMatchObject({ Storage });
    edit(rig, { Variables: { COPY: `${Storage}/secretsmanager` } });
    await rig.settle(manifests);
    expect(shownOf(rig)).toMatchObject({ Storage, Variables: { COPY: "(sensitive)" } });
  });

  it("gives no hint of an invalid value", async () => {
    const { problems } = await newRig().apply([fn({ Mode: VALUE }), secret("zq7Marker9xvB")]);
    expect(problems).toContain("desiredState.Mode must be one of");
    expect(problems).not.toContain("Did you mean");
  });

  it("leaves a name alone that is the same text as a secret", async () => {
    const rig = newRig();
    const named = database({ Name: "shop-orders", Password: VALUE });
    await rig.settle([named, link({ Zone: ref("db#id") }), secret("shop-orders")]);
    expect(shownOf(rig, "link").Zone).toBe("shop-orders");
  });
});

describe("a changed Secret", () => {
  it("is sent to a write-only property, once, under watch too", async () => {
    const rig = newRig();
    const declared = database({ Password: VALUE });
    await rig.settle([declared, secret(OLD)]);
    expect((await rig.plan([declared, secret(NEW)]))[0]?.changes).toEqual([{ path: "Password", ...CHANGED }]);
    const during = async (update: (next: object[]) => Promise<unknown>) => {
      await rig.clock.sleep(MINUTE);
      await update([declared, secret(NEW)]);
      await rig.clock.sleep(HOUR);
    };
    await rig.watch([declared, secret(OLD)], during, { onEvent: rig.keep });
    expect(propertiesOf(rig)[0]?.Password).toBe(NEW);
    expect(rig.sandbox.calls.filter(({ action }) => action === "UpdateResource")).toHaveLength(1);
    expect(leaksIn(rig.seen, [OLD, NEW])).toEqual([]);
  });

  it("replaces a resource only by an approval of that very value", async () => {
    const rig = newRig();
    const withValue = (value: string) => [link({ Zone: VALUE }), secret(value)];
    await rig.settle(withValue(OLD));
    const [{ address = "", approvalDigest = "" } = {}] = await rig.plan(withValue(NEW));
    const approvals = new Map([[address, [approvalDigest]]]);
    expect((await rig.apply(withValue(THEIRS), { approvals })).writes).toEqual([]);
    await rig.settle(withValue(NEW), { approvals });
    expect(propertiesOf(rig, LINK).map(({ Zone }) => Zone)).toEqual([NEW]);
    expect(leaksIn(rig.seen, [OLD, NEW])).toEqual([]);
  });

  it("leaves digests that differ from record to record", async () => {
    const rig = newRig();
    await rig.settle([link({ Zone: VALUE }, "one"), link({ Zone: VALUE }, "two"), secret(OLD)]);
    const [one, two] = ["one", "two"].map((name) => {
      const { specDigest, external } = rig.record(name) ?? {};
      return JSON.stringify([specDigest, external?.privateState]).match(/[\da-f]{16,}/g) ?? [];
    });
    expect(one?.length).toBeGreaterThan(1);
    expect(one?.filter((digest) => two?.includes(digest))).toEqual([]);
  });
});

describe("a reference to a sensitive output", () => {
  const source = fn({ Variables: { TOKEN: VALUE }, Storage: "open" });
  const user = link({
    Target: `https://${ref("fn#properties.Variables.TOKEN")}@host`,
    Zone: ref("fn#properties.Storage"),
  });

  it("gets the real value, in a later run too, follows a rotation, and is sensitive itself", async () => {
    const rig = newRig();
    await rig.settle([source, secret(OLD)]);
    await rig.plan([source, user, secret(OLD)]);
    await rig.settle([user, source, secret(OLD)]);
    expect(propertiesOf(rig, LINK)).toMatchObject([{ Target: `https://${OLD}@host` }]);
    expect((await rig.plan([source, user, secret(OLD)])).map(({ action }) => action)).toEqual(["none", "none"]);
    expect((await rig.settle([user, source, secret(OLD)])).writes).toEqual([]);

    expect((await rig.plan([source, user, secret(NEW)]))[1]?.changes).toEqual([{ path: "Target", ...CHANGED }]);
    await rig.settle([user, source, secret(NEW)]);
    expect(propertiesOf(rig, LINK)).toMatchObject([{ Target: `https://${NEW}@host` }]);
    expect(shownOf(rig, "link")).toMatchObject({ Target: "(sensitive)", Zone: "open" });
    expect(leaksIn(rig.seen, [OLD, NEW])).toEqual([]);
    expect(rig.sent()).not.toMatch(/\(sensitive|known later/);
  });

  it("is escaped inside JSON text, as a secret is", async () => {
    const rig = newRig();
    const awkward = `", "admin": "\\$&é\n${OLD}`;
    const inJson = link({ Target: JSON.stringify({ token: ref("fn#properties.Variables.TOKEN") }) });
    await rig.settle([source, inJson, secret(awkward)]);
    expect(propertiesOf(rig, LINK)).toMatchObject([{ Target: JSON.stringify({ token: awkward }) }]);
    expect(leaksIn(rig.seen)).toEqual([]);
  });

  it("is blocked while its source is paused, since the state does not have the value", async () => {
    const rig = newRig();
    await rig.settle([source, user, secret(OLD)]);
    const paused = { ...source, metadata: { name: "fn", annotations: { "crossplane.io/paused": "true" } } };
    const { problems, writes } = await rig.apply([paused, user, secret(OLD)]);
    expect([problems, writes]).toEqual([expect.stringContaining("is sensitive, and so is known only from a read"), []]);
  });
});

describe("a secret that would have to be shown", () => {
  it.each([
    ["a name", database({ Name: `shop-${VALUE}` }), /test.yaml:1: desiredState.Name cannot be sensitive/],
    ["a tag's key", database({ Tags: [{ Key: VALUE, Value: "x" }] }), /a secret is the name of a member of Tags/],
    [
      "a name, by a reference",
      database({ Name: ref("fn#properties.Storage") }),
      /desiredState.Name cannot be sensitive/,
    ],
    [
      "a role, by a reference",
      {
        ...database(),
        spec: { forProvider: { ...database().spec.forProvider, roleArn: ref("fn#properties.Storage") } },
      },
      /roleArn: takes a sensitive output, and cannot hold a secret/,
    ],
  ])("blocks its resource as %s", async (_, declared, message) => {
    const rig = newRig();
    const manifests = [declared, fn({ Storage: VALUE }), secret(OLD)];
    expect((await rig.apply(manifests)).problems).toMatch(message);
    expect((await rig.plan(manifests))[0]?.action).toBe("blocked");
    expect([propertiesOf(rig), leaksIn(rig.seen)]).toEqual([[], []]);
  });
});

describe("with no Secret at hand", () => {
  const declared = (more: object = {}) => fn({ Engine: VALUE, Password: VALUE, Variables: { TOKEN: VALUE }, ...more });

  it("a resource is pruned, or orphaned and released", async () => {
    const rig = newRig();
    const orphan = resource(
      "kept",
      FUNCTION.typeName,
      { Name: "k", Engine: VALUE },
      { spec: { deletionPolicy: "Orphan" } },
    );
    await rig.settle([declared(), orphan, secret(OLD)]);
    await rig.settle([], { prune: true, allowDestroy: "*" });
    expect(propertiesOf(rig, FUNCTION)).toMatchObject([{ Name: "k", Engine: OLD }]);
    expect([rig.store.records(), leaksIn(rig.seen)]).toEqual([[], []]);
  });

  it("a plan shows the other changes, and says what it did not compare", async () => {
    class Planning extends RecordingRig {
      async planWithout(manifests: object[]) {
        const options = { catalogue, otherProviderConfigs: "accept", missingSecrets: "accept" } as const;
        const { resources } = loadManifests([{ file: "a.yaml", text: JSON.stringify(manifests) }], options);
        const { runtime, store } = this.process({});
        return (await plan(runtime, store, { resources })).resources;
      }
    }
    const rig = new Planning([FUNCTION]);
    await rig.settle([declared(), secret(OLD)]);
    const [planned] = await rig.planWithout([declared({ Size: 2, Storage: VALUE })]);
    expect(planned).toMatchObject({
      action: "update",
      changes: [
        { path: "Size", from: null, to: 2 },
        { path: "Storage", from: null, to: "(sensitive)" },
      ],
      notes: expect.arrayContaining([expect.stringContaining("the key value of the Secret app is missing")]),
    });
    expect(leaksIn(planned)).toEqual([]);
  });
});
