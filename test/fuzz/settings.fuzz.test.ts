// Flags, annotations, the project file and the environment.

import { writeFileSync } from "node:fs";
import { Command, InvalidArgumentError } from "commander";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { NetworkError } from "../../src/aws/network/network-error.ts";
import { describeProxy, proxyFor } from "../../src/aws/network/proxy.ts";
import { approveOption, withEngine, withFilters } from "../../src/cli/flags.ts";
import { memberPath, pathsTo, propertyPath } from "../../src/kinds/cloudcontrol/schema/paths.ts";
import { readConnectionDetails } from "../../src/manifests/connection-details.ts";
import { InvalidInput } from "../../src/manifests/diagnostic.ts";
import { readExclusivePaths } from "../../src/manifests/exclusive.ts";
import { isNamedBy } from "../../src/manifests/opt-in.ts";
import { canonicalJson } from "../../src/model/json.ts";
import { UserError } from "../../src/model/user-error.ts";
import { readProjectFile } from "../../src/stack/project/file.ts";
import { sharedLocationOf } from "../../src/stores/state-url.ts";
import { workIn } from "../project/working-folder.ts";
import { attempt, damagedJson, damagedText, fuzz, REFUSED, SECRET, textOf, UNCLEAR } from "../support/fuzz.ts";

const DIGEST = "0123456789abcdef";

describe("a damaged flag is refused, or loses nothing:", () => {
  const { options } = withEngine(withFilters(new Command())).addOption(approveOption());
  const entryOf = ([[key, value]]) => `${key}=${value}`;

  it.for([
    [
      "--approve",
      `table/orders=${DIGEST}`,
      (parsed, text) => expect([entryOf(parsed), text.at(-17)]).toEqual([text, "="]),
    ],
    [
      "--function",
      "kcl=[::1]:9443",
      (parsed, text) => expect([entryOf(parsed), text]).toEqual([text, expect.stringMatching(/:\d{1,5}$/)]),
    ],
    [
      "--rate-limit",
      "dynamodb:CreateTable=0.5/s",
      ([{ service, action, perSecond }], text) => {
        const [name, rate] = text.split(/=|\/s$/);
        expect([[service, action].filter(Boolean).join(":"), perSecond]).toEqual([name, Number(rate)]);
        expect(Number.isFinite(perSecond) && perSecond > 0).toBe(true);
      },
    ],
  ])("%s", ([flag, valid, check]) => {
    const { parseArg } = options.find(({ long }) => long === flag);
    check(parseArg(valid), valid);
    return fuzz(
      300,
      fc.property(damagedText(fc.constant(valid), [..."=:/.0-[] "]), (text) => {
        const parsed = attempt(() => parseArg(text), InvalidArgumentError);
        if (parsed !== REFUSED) check(parsed, text);
      }),
    );
  });

  it("--state", () => {
    const valid = fc.constant(`dynamodb://states/prod?region=eu-west-1&endpoint=http://a:${SECRET}@127.0.0.1`);
    return fuzz(
      300,
      fc.property(damagedText(valid, [..."/?&=%:", "&region=a"]), (text) => {
        const shared = attempt(() => sharedLocationOf(text), UserError);
        if (shared === REFUSED) return;
        if (!shared) return void expect(text).not.toMatch(/^dynamodb:/);
        const { table, stack, ...settings } = shared;
        expect(text.split("?")[0]).toBe(`dynamodb://${table}/${stack}`);
        expect(Object.values(settings).filter(Boolean).sort()).toEqual(
          [...new URLSearchParams(text.replace(/^[^?]*\??/, "")).values()].sort(),
        );
      }),
    );
  });
});

it("of the --serve patterns, the last one that names a kind decides", () => {
  const ROLE = { name: "iam.Role", group: "iam.aws.upbound.io" };
  const naming = ["*", "iam.*", "iam.Role", "iam.aws.upbound.io", "*.upbound.io", "role.iam.aws.upbound.io"];
  const others = [
    "",
    "iam",
    "role.*",
    "iam.User",
    "iam.aws.m.upbound.io",
    "User.iam.aws.upbound.io",
    "iamXaws.upbound.io",
    "(.*)",
  ];
  const pattern = fc.tuple(fc.constantFrom("", "!"), fc.constantFrom(...naming, ...others));
  return fuzz(
    200,
    fc.property(fc.array(pattern, { maxLength: 4 }), (patterns) => {
      const [sign] = patterns.findLast(([, text]) => naming.includes(text)) ?? [];
      expect(
        isNamedBy(
          patterns.map((parts) => parts.join("")),
          ROLE,
        ),
      ).toBe(sign === "");
    }),
  );
});

describe("an annotation that is a list", () => {
  function read(name: string, text: string) {
    const errors: string[] = [];
    const report = { error: (_, message) => errors.push(message), warn: () => undefined };
    const envelope = {
      metadata: { annotations: { [`evenkeel.dev/${name}`]: text } },
      spec: { writeConnectionSecretToRef: {} },
    };
    const dialect = { kind: "Resource", exclusivePaths: () => undefined };
    const entries =
      name === "exclusive"
        ? readExclusivePaths(envelope, dialect, {}, report)
        : readConnectionDetails({ envelope, dialect, inCluster: true, outputs: () => undefined }, report)?.map(
            ({ key, path }) => `${key}=${path}`,
          );
    for (const message of errors) expect(message).not.toMatch(UNCLEAR);
    return errors.length > 0 ? REFUSED : (entries ?? []);
  }

  const name = textOf([...'aA-.,[]"\\ é='], 4);
  const segment = fc.tuple(fc.constantFrom(propertyPath, memberPath), name);
  const prefixes = fc
    .array(segment, { maxLength: 3 })
    .map((all) => all.reduce((paths, [join, one]) => paths.concat(join(paths.at(-1), one)), ["Tags"]));

  it("takes exclusive paths as plans show them, and splits each where it was joined", () =>
    fuzz(
      200,
      fc.property(
        fc.array(prefixes, { maxLength: 3 }),
        fc.constantFrom(",", " , ", "\n", ",\r\n"),
        (all, separator) => {
          const paths = all.map((one) => one.at(-1));
          expect(read("exclusive", paths.join(separator))).toEqual([...new Set(paths)].sort());
          expect(paths.map(pathsTo)).toEqual(all);
        },
      ),
    ));

  it.for([
    ["exclusive", 'Environment.Variables, Stages["a,b"]\nTags[x]'],
    ["connection-details", 'name=id, host=properties["a,b"].Address\nzone=zones[0]'],
  ])("and is damaged is refused, or loses no entry: %s", ([annotation, valid]) => {
    expect(read(annotation, valid)).toHaveLength(3);
    const words = (text: string) => [...new Set(text.match(/[\w-]+/g))].sort();
    return fuzz(
      200,
      fc.property(damagedText(fc.constant(valid), [...',=."[]\\ ']), (text) => {
        const entries = read(annotation, text);
        if (entries !== REFUSED) expect(words(entries.join())).toEqual(words(text));
      }),
    );
  });
});

it("a damaged project file is refused without its state's password, or has only what the file says", () => {
  workIn({});
  const valid = fc
    .constantFrom(
      "dynamodb://states/prod?region=eu-west-1",
      `dynamodb://states/prod?endpoint=http://a:${SECRET}@127.0.0.1`,
    )
    .map((state) => ({
      version: 1,
      state,
      serve: ["iam.*"],
      exclude: ["charts/"],
      providerConfigs: { prod: "admin" },
      approvals: { orders: DIGEST },
    }));
  // zod leaves that key out of a mapping. No ProviderConfig and no resource can have it for a name.
  const damaged = damagedJson(valid).filter(
    ({ providerConfigs, approvals }) =>
      ![providerConfigs, approvals].some((one) => Object.hasOwn(one ?? {}, "__proto__")),
  );
  return fuzz(
    80,
    fc.property(damaged, (keys) => {
      writeFileSync(".evenkeel.yaml", JSON.stringify(keys, null, 1));
      try {
        const given = Object.entries(keys).filter(([, value]) => value !== null);
        expect(canonicalJson(readProjectFile().keys)).toBe(canonicalJson(Object.fromEntries(given)));
      } catch (error) {
        if (!(error instanceof InvalidInput)) throw error;
        for (const { message } of error.diagnostics) expect(message).not.toMatch(UNCLEAR);
        expect(JSON.stringify(error.diagnostics.filter(({ field }) => field === "state"))).not.toContain(SECRET);
      }
    }),
  );
});

describe("the proxy's variables", () => {
  const isDirect = (hostname: string, NO_PROXY: string) =>
    proxyFor({ protocol: "https:", hostname }, { HTTPS_PROXY: "proxy.test:3128", NO_PROXY }) === undefined;

  it("exempt an address just if it is in a range", () => {
    const address = fc.nat(2 ** 16 - 1).map((low) => 10 * 2 ** 24 + low * 16);
    const dotted = (number: number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join(".");
    return fuzz(
      200,
      fc.property(address, address, fc.integer({ min: 8, max: 32 }), (host, start, bits) => {
        const block = (number: number) => Math.floor(number / 2 ** (32 - bits));
        expect(isDirect(dotted(host), `a.test, ${dotted(start)}/${bits}`)).toBe(block(host) === block(start));
      }),
    );
  });

  it("exempt a name just if it is in a domain", () => {
    const labels = fc.array(fc.constantFrom("a", "aa", "b"), { minLength: 1, maxLength: 3 });
    return fuzz(
      200,
      fc.property(
        labels,
        labels,
        fc.constantFrom("", ".", "*."),
        fc.constantFrom("", ":443", ":80"),
        (host, domain, start, port) => {
          const isInside =
            host.slice(-domain.length).join() === domain.join() && (start === "" || host.length > domain.length);
          expect(isDirect(host.join("."), start + domain.join(".").toUpperCase() + port)).toBe(
            isInside && port !== ":80",
          );
        },
      ),
    );
  });

  it("still follow a good entry beside a damaged one", () => {
    const entry = damagedText(fc.constantFrom("10.0.0.0/8", "[fd00::1]:443", "fd00::/64", "::ffff:10.0.0.1"), [
      ..."/:.%[]*-",
      "%eth0",
      "/999",
    ]);
    return fuzz(
      200,
      fc.property(entry, fc.constantFrom("10.0.0.1", "[fd00::1]", "a.test"), (text, host) => {
        expect(isDirect(host, `${text},${host}`)).toBe(true);
      }),
    );
  });

  it("never show the proxy's password", () =>
    fuzz(
      200,
      fc.property(textOf([..."/?#@:%\\ [1", SECRET], 4), fc.constantFrom("", "http://"), (password, scheme) => {
        const environment = { HTTPS_PROXY: `${scheme}user:${password}@proxy.test:3128` };
        const proxy = attempt(() => proxyFor({ protocol: "https:", hostname: "a.test" }, environment), NetworkError);
        if (proxy !== REFUSED) expect(describeProxy(proxy)).toBe("proxy http://proxy.test:3128 (HTTPS_PROXY)");
      }),
    ));
});
