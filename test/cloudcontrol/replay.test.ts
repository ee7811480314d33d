import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { CliFolder } from "../support/cli.ts";
import { manifest } from "../support/manifests.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";

const file = findThirdPartyData("cloudcontrol-recordings.jsonl");
const schemas = findThirdPartyData("cloudformation-schemas");

const escaped = (value: string) => value.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const xml = (action: string, body: string) =>
  `<${action}Response><${action}Result>${body}</${action}Result></${action}Response>`;

it.skipIf(!file || !schemas)(
  "the built command plans the recordings as observe-only, and keeps their schemas on disk",
  async (test) => {
    const recordings = readFileSync(file ?? "", "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const described: string[] = [];
    // Recordings repeat identifiers, so each is served under its position.
    const server = createServer(async (request, response) => {
      const body = await text(request);
      const query = new URLSearchParams(body);
      const target = String(request.headers["x-amz-target"]);
      if (query.get("Action") === "GetCallerIdentity")
        return response.end(
          xml("GetCallerIdentity", "<Account>123456789012</Account><Arn>arn:aws:iam::123456789012:root</Arn>"),
        );
      if (query.get("Action") === "DescribeType") {
        described.push(String(query.get("TypeName")));
        const schema = readFileSync(
          join(schemas ?? "", `${query.get("TypeName")?.replaceAll("::", "_")}.json`),
          "utf8",
        );
        return response.end(xml("DescribeType", `<Schema>${escaped(schema)}</Schema>`));
      }
      if (!target.endsWith("GetResource")) return response.writeHead(400).end('{"__type":"AccessDeniedException"}');
      const { Identifier } = JSON.parse(body);
      response.end(
        JSON.stringify({
          ResourceDescription: { Identifier, Properties: JSON.stringify(recordings[Identifier].live) },
        }),
      );
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    test.onTestFinished(() => void server.close().closeAllConnections());

    const cli = new CliFolder(test, `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
    cli.declare(
      ...recordings.map(({ typeName, declared }, at) =>
        manifest(
          "cloudcontrol.aws.upbound.io/v1beta1",
          "Resource",
          { region: "us-east-1", typeName, desiredState: JSON.stringify(declared) },
          {
            name: `case-${at}`,
            annotations: { "crossplane.io/external-name": String(at) },
            spec: { managementPolicies: ["Observe"] },
          },
        ),
      ),
    );
    const plan = async () => JSON.parse((await cli.run("plan", "-f", "tables.yaml", "--json")).stdout).resources;
    const plans = await plan();
    expect(plans.filter(({ action }) => action !== "none")).toEqual([]);
    const flagged = recordings.filter((_, at) => plans[at].changes.length > 0);
    const [real, clean] = [true, false].map((wanted) =>
      recordings.filter(({ drifted }) => drifted.length > 0 === wanted),
    );
    expect(real?.filter((one) => flagged.includes(one))).toHaveLength(8);
    expect((flagged.length - 8) / (clean?.length ?? 0)).toBeLessThanOrEqual(0.02);

    const types = new Set(recordings.map(({ typeName }) => typeName));
    expect(described.splice(0)).toHaveLength(types.size);
    expect(await plan()).toEqual(plans);
    // Only a state that its schema refuses is worth a fresh copy.
    expect(described.length).toBeLessThan(types.size / 20);
  },
);
