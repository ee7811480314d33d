import { afterEach, expect, it, vi } from "vitest";
import { Accounts } from "../../src/aws/accounts.ts";
import { resolveAlias } from "../../src/aws/kms.ts";
import { DYNAMODB } from "../../src/kinds/dynamodb/service.ts";
import { VirtualClock } from "../../src/model/clock.ts";
import { Sandbox } from "../../src/sandbox/index.ts";

afterEach(() => vi.unstubAllEnvs());

// The transport is the in-process sandbox, so no call can leave whatever its address.
it("sends nothing to a service that has no endpoint while another has a local one", async () => {
  vi.stubEnv("AWS_ENDPOINT_URL", undefined);
  vi.stubEnv("AWS_ENDPOINT_URL_KMS", undefined);
  for (const service of ["DYNAMODB", "STS"]) vi.stubEnv(`AWS_ENDPOINT_URL_${service}`, "http://127.0.0.1");
  const clock = new VirtualClock(0);
  const { requestHandler, calls } = new Sandbox({ clock });
  const aws = new Accounts({
    clock,
    requestHandler,
    credentials: { accessKeyId: "test", secretAccessKey: "test" },
  }).of();

  expect(await aws.locate(DYNAMODB, "eu-west-1")).toMatchObject({ endpoint: "local" });
  const alias = await resolveAlias(aws, "eu-west-1", "alias/orders", {
    signal: new AbortController().signal,
    read: (_api, send) => send(),
  });
  expect([alias.state, calls.map(({ service }) => service)]).toEqual(["unknown", ["sts"]]);
});
