import { describe, expect, it, type TestContext } from "vitest";
import { MINUTE } from "../../src/model/clock.ts";
import { KubeError } from "../../src/operator/kube/client.ts";
import { type Manifest, OperatorRig } from "../operator/operator-rig.ts";
import { DATABASE, database, LINK, link, ref } from "../support/cloud-control.ts";
import { leaksIn, marker, secretOf, slot } from "./marker.ts";

const [OLD, NEW] = [marker("old"), marker("new")];
const db = database({ Password: slot("value"), Tags: [{ Key: "token", Value: slot("value") }] }) as Manifest;

function started({ onTestFinished }: TestContext, ...objects: Manifest[]) {
  const rig = new OperatorRig();
  onTestFinished(() => rig.stop());
  for (const schema of [DATABASE, LINK]) rig.sandbox.addSchema(schema);
  rig.apply(...objects);
  rig.start();
  return { rig, live: ({ typeName }) => rig.sandbox.cloudResources(typeName).map(({ properties }) => properties) };
}

describe("a secret in the operator", () => {
  it("is waited for in the object's own namespace, followed before the next poll, and not needed for a deletion", async (test) => {
    const { rig, live } = started(test, db, secretOf({ value: marker("bank") }, "app", "bank"));
    await rig.wait();
    expect(rig.stateOf(db)).toMatch(/^It waits for the key value of the Secret shop\/app/);
    expect(rig.get(db)?.status.conditions).toContainEqual(expect.objectContaining({ reason: "Reconciling" }));
    expect([rig.writes(), rig.kube.requests.filter((request) => request.includes("/bank/"))]).toEqual([[], []]);

    rig.apply(secretOf({ value: OLD }));
    await rig.wait();
    expect([rig.stateOf(db), live(DATABASE)]).toMatchObject(["settled", [{ Password: OLD }]]);
    rig.apply(secretOf({ value: NEW, unused: "1" }));
    await rig.wait(MINUTE);
    expect(live(DATABASE)).toMatchObject([{ Password: NEW }]);

    rig.apply(secretOf({ value: NEW, unused: "2" }));
    await rig.wait();
    rig.remove(secretOf({}));
    await rig.wait();
    expect(rig.stateOf(db)).toMatch(/^It waits for the key value/);
    await rig.stop();
    rig.start();
    rig.remove(db);
    await rig.wait();
    expect([rig.stateOf(db), rig.writes()]).toEqual(["gone", ["CreateResource", "UpdateResource", "DeleteResource"]]);
  });

  it("says so when the operator may not read it", async (test) => {
    const { rig } = started(test, db, secretOf({ value: OLD }));
    rig.kube.intercept = (request) => {
      if (request.includes("/namespaces/shop/secrets")) throw new KubeError("Kubernetes answered 403: forbidden", 403);
    };
    await rig.wait();
    expect([rig.stateOf(db), rig.writes()]).toEqual([
      expect.stringContaining("The operator cannot read that Secret"),
      [],
    ]);
  });

  it("reaches a reference after a restart, and a connection Secret as it is", async (test) => {
    const source = database(
      { Engine: slot("value") },
      {
        annotations: { "evenkeel.dev/connection-details": "engine=properties.Engine" },
        spec: { writeConnectionSecretToRef: { name: "connection" } },
      },
    ) as Manifest;
    const { rig, live } = started(test, source, secretOf({ value: OLD }));
    await rig.wait();
    await rig.stop();
    rig.start();
    const user = link({ Target: ref("db#properties.Engine") }) as Manifest;
    await rig.wait(1000);
    rig.apply(user);
    await rig.wait(MINUTE);
    expect([rig.stateOf(user), live(LINK)]).toMatchObject(["settled", [{ Target: OLD }]]);
    expect(atob(rig.get(secretOf({}, "connection"))?.data.engine)).toBe(OLD);
    expect(leaksIn([rig.get(source), rig.get(user), rig.log])).toEqual([]);
  });
});
