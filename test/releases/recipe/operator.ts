import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { decodeRecord } from "../../../src/model/record-format.ts";
import { Cluster } from "../../operator/cluster.ts";
import { isReadyAndSynced, type KubeObject, Namespaces } from "../support/namespace.ts";
import { CASES, IN_OPERATOR } from "./cases.ts";
import { type Bed, catchCases, type FrontDoor, type Release } from "./catch.ts";
import { writeJson } from "./files.ts";

/** An object as a backup restores it, without what the API server assigns. */
function backedUp({ metadata, ...object }: KubeObject): object {
  const assigned = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"];
  return {
    metadata: Object.fromEntries(Object.entries(metadata).filter(([key]) => !assigned.includes(key))),
    ...object,
  };
}

function operatorDoor(namespaces: Namespaces, { machine }: Bed, plugin: string): FrontDoor {
  let [runs, current] = [0, [] as readonly KubeObject[]];
  return {
    settle: async (manifests) => {
      for (const manifest of manifests) await namespaces.apply(manifest);
      const operator = namespaces.startOperator(machine, plugin);
      await namespaces.until(manifests, isReadyAndSynced).finally(() => operator.stop("SIGTERM"));
    },
    // Each run is a shard of its own, so it leaves the objects of earlier runs as they were caught.
    start: async (manifests) => {
      const labels = { run: String(++runs) };
      current = manifests.map((one) => ({ ...one, metadata: { ...one.metadata, labels } }));
      for (const object of current) await namespaces.apply(object);
      return namespaces.startOperator(machine, plugin, ["--selector", `run=${labels.run}`]);
    },
    records: async () => {
      for (const object of await namespaces.get(current)) {
        const digest = object.status?.approvalDigest;
        if (digest) await namespaces.patch(object, { metadata: { annotations: { "evenkeel.dev/approve": digest } } });
      }
      const packed = (await namespaces.operatorSecrets()).flatMap(({ data }) => data?.["record.json.gz"] ?? []);
      return packed
        .map((text) => JSON.parse(gunzipSync(Buffer.from(text, "base64")).toString()))
        .map((stored) => decodeRecord(stored, stored.address));
    },
  };
}

/** Writes the objects, the operator's Secrets, and the world that they describe. */
export async function writeOperatorFixtures(release: Release, bed: Bed, plugin: string, output: string): Promise<void> {
  const cases = CASES.filter(
    ({ subject, caught, due }) => !caught || (IN_OPERATOR.includes(subject) && due !== "on-request"),
  );
  const cluster = await Cluster.start();
  try {
    const namespaces = new Namespaces(cluster);
    await namespaces.install(bed.machine, plugin);
    writeJson(join(output, "world.json"), await catchCases(release, bed, operatorDoor(namespaces, bed, plugin), cases));
    const objects = await namespaces.get(cases.flatMap(({ manifests }) => manifests));
    writeJson(join(output, "objects.json"), objects.map(backedUp));
    writeJson(join(output, "secrets.json"), (await namespaces.operatorSecrets()).map(backedUp));
  } finally {
    await cluster.stop();
  }
}
