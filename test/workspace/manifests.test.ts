import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { catalogue } from "../../src/kinds/registry.ts";
import { parseGitSource } from "../../src/kinds/workspace/working-dir/git-source.ts";
import { loadManifests } from "../../src/manifests/load.ts";
import { load } from "../manifests/load.ts";
import { manifest } from "../support/manifests.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";

const workspace = (fields: object, annotations?: Record<string, string>) =>
  manifest(
    "tf.upbound.io/v1beta1",
    "Workspace",
    { source: "Inline", module: "", ...fields },
    { name: "app", annotations },
  );
const config = (filename: string) => ({
  apiVersion: "tf.upbound.io/v1beta1",
  kind: "ProviderConfig",
  metadata: { name: "default" },
  spec: { credentials: [{ filename, source: "None" }] },
});

describe("a Workspace's manifest", () => {
  it.each([
    [workspace({ source: "Flux" }), /source: Flux is not supported/],
    [workspace({ source: "Remote", module: "terraform-aws-modules/vpc/aws" }), /module: is not supported: only Git/],
    [workspace({ source: "Remote", module: "git::https://example.com/a.git?ref=--upload-pack=x" }), /module: .*hyphen/],
    [
      workspace({ source: "Remote", module: "git::https://example.com/a.git//../.." }),
      /module: must name a folder inside/,
    ],
    [workspace({ entrypoint: "a/../../b" }), /entrypoint: must name a folder inside/],
    [workspace({ entrypoint: "/etc" }), /entrypoint: must name a folder inside/],
    [workspace({}, { "crossplane.io/external-name": "../x" }), /external-name.*use letters/],
    [workspace({ applyArgs: ["-state-out", "elsewhere"] }), /applyArgs\[0\]: -state-out is not supported/],
    [workspace({ planArgs: ["-out=tfplan"] }), /warning: .*planArgs\[0\]: is left out/],
    [workspace({ env: [{ name: "TF_DATA_DIR", value: "x" }] }), /env\[0\].name: is set by evenkeel/],
    [
      workspace({ env: [{ name: "A", secretKeyRef: { name: "s", key: "k" } }] }),
      /warning: .*key k of the Secret s is not in the files/,
    ],
    [workspace({ retryAfter: "soon" }), /retryAfter: must be a duration/],
    [workspace({ retryAfter: "5m" }, { "evenkeel.dev/retry-after": "6m" }), /retryAfter: differs from the annotation/],
    [config("../escape"), /credentials\[0\].filename: must be a plain file name/],
  ])("is told what is wrong: %#", (bad, message) => {
    expect(load(bad).messages).toEqual([expect.stringMatching(message)]);
  });

  it("gives the planning options of applyArgs to the plan that is saved", () => {
    expect(load(workspace({ applyArgs: ["-target", "a.b", "-parallelism=1"] })).specs).toMatchObject([
      { arguments: { plan: ["-target", "a.b"], apply: ["-parallelism=1"] } },
    ]);
  });

  it.each([
    [
      "git::https://example.com/a.git//b/c?ref=v1&depth=1",
      { url: "https://example.com/a.git", folder: "b/c", ref: "v1" },
    ],
    ["github.com/org/repo/sub?ref=main", { url: "https://github.com/org/repo", folder: "sub", ref: "main" }],
    ["git@github.com:org/repo.git//sub", { url: "git@github.com:org/repo.git", folder: "sub" }],
    ["git::file:///srv/repo//sub", { url: "file:///srv/repo", folder: "sub" }],
  ])("reads the Git source %s", (address, expected) => {
    expect(parseGitSource(address)).toEqual(expected);
  });
});

const root = findThirdPartyData("crossplane-examples");

it.skipIf(!root)("every Workspace in Crossplane's own examples validates, or is refused for a named field", () => {
  const files = readdirSync(root ?? "", { recursive: true, encoding: "utf8" }).filter((file) =>
    /^provider-(terraform|opentofu).*\.yaml$/.test(file),
  );
  const loads = files.map((file) =>
    loadManifests([{ file, text: readFileSync(join(root ?? "", file), "utf8") }], {
      catalogue,
      otherProviderConfigs: "warn",
    }),
  );
  const errors = loads.flatMap(({ diagnostics }) => diagnostics.filter(({ severity }) => severity === "error"));
  expect(errors.filter(({ field, message }) => !field || !message.includes("not supported"))).toEqual([]);
  expect(loads.flatMap(({ resources }) => resources)).toHaveLength(25);
});
