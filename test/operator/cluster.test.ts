import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { Cluster, prefix } from "./cluster.ts";

test.skipIf(!prefix)("the test cluster keeps its data and tokens across a restart", async ({ onTestFinished }) => {
  const cluster = await Cluster.start({ controllers: true });
  onTestFinished(() => cluster.stop());
  await cluster.kubectl(["create", "namespace", "shop"]);
  await cluster.kubectl(["create", "serviceaccount", "clerk", "-n", "shop"]);
  const clerk = `--kubeconfig=${await cluster.kubeconfigFor("shop", "clerk")}`;
  await cluster.restartApiServer();

  await expect(cluster.kubectl([clerk, "get", "secrets"])).rejects.toThrow(/shop:clerk.*in the namespace "shop"/);
  expect((await cluster.request("DELETE", "/api/v1/namespaces/shop", {})).status).toBe(200);
  await eventually(async () => expect((await cluster.request("GET", "/api/v1/namespaces/shop")).status).toBe(404));
  await cluster.stop();
  expect(existsSync(cluster.folder)).toBe(false);
});
