// Load balancers and Route 53.

import { parseXML } from "@aws-sdk/xml-builder";
import { object } from "../../support/rig.ts";
import {
  type Item,
  inVpc,
  listed,
  part,
  ref,
  retag,
  stageOf,
  subnetRefs,
  subnets,
  tagged,
  tagsOf,
  vpc,
} from "../network.ts";
import type { Context, Sample } from "../samples.ts";

const elb = async ({ outsider }: Context, action: string, list: string, parameters: Record<string, string> = {}) =>
  listed(await outsider.query("elasticloadbalancing", action, { Version: "2015-12-01", ...parameters }), list);

const balancersOf = async (context: Context) =>
  (await elb(context, "DescribeLoadBalancers", "LoadBalancers")).filter((one) => one.LoadBalancerName === context.name);
const groupsOf = async (context: Context) =>
  (await elb(context, "DescribeTargetGroups", "TargetGroups")).filter((one) => one.TargetGroupName === context.name);

async function listenersOf(context: Context): Promise<Item[]> {
  const [{ LoadBalancerArn = "" } = {}] = await balancersOf(context);
  return elb(context, "DescribeListeners", "Listeners", { LoadBalancerArn });
}

const typesOf = (item: Item, list: string) => listed(item, list).map(({ Type }) => Type);

const balancer = (context: Context) => ({ name: context.name, internal: true, subnetRefs: subnetRefs(context) });
const withBalancer = (context: Context) => [...subnets(context), part(context, "elbv2.LB", "lb", balancer(context))];
const targetGroup = (context: Context) => ({
  ...inVpc(context),
  name: context.name,
  port: 8080,
  protocol: "HTTP",
  targetType: "ip",
});
const REFUSE = [{ type: "fixed-response", fixedResponse: [{ contentType: "text/plain", statusCode: "404" }] }];
const REDIRECT = [{ type: "redirect", redirect: [{ port: "443", protocol: "HTTPS", statusCode: "HTTP_301" }] }];
const listener = (context: Context) => ({
  ...tagged(context),
  loadBalancerArnRef: ref(context, "lb"),
  port: 80,
  protocol: "HTTP",
  defaultAction: REFUSE,
});

/** The members of a list that Route 53 gives. */
async function route53({ outsider }: Context, path: string, member: string): Promise<Record<string, unknown>[]> {
  const reply = parseXML(await outsider.send("route53", "GET", `/2013-04-01/${path}`));
  return [reply[`List${member}sResponse`][`${member}s`]?.[member] ?? []].flat();
}

const domainOf = ({ name }: Context) => `${name}.example`;
const zonesOf = async (context: Context) =>
  (await route53(context, "hostedzone", "HostedZone")).filter(({ Name }) => Name === `${domainOf(context)}.`);

export const samples: Sample[] = [
  {
    kind: "elbv2.LB",
    needs: subnets,
    fields: (context) => ({ ...tagged(context), ...balancer(context) }),
    change: retag,
    read: async (context) => {
      const tags = (await balancersOf(context)).map(({ LoadBalancerArn = "" }) =>
        elb(context, "DescribeTags", "TagDescriptions", { "ResourceArns.member.1": LoadBalancerArn }),
      );
      return (await Promise.all(tags)).flat().map(stageOf);
    },
    idFromAws: true,
  },
  {
    kind: "elbv2.LBTargetGroup",
    needs: vpc,
    fields: (context) => ({ ...targetGroup(context), healthCheck: [{ path: "/ready" }] }),
    change: () => ({ healthCheck: [{ path: "/other" }] }),
    read: async (context) => (await groupsOf(context)).map(({ HealthCheckPath }) => HealthCheckPath),
    idFromAws: true,
    kills: true,
  },
  {
    kind: "elbv2.LBTargetGroupAttachment",
    needs: (context) => [...vpc(context), part(context, "elbv2.LBTargetGroup", "targets", targetGroup(context))],
    fields: (context) => ({
      region: context.region,
      targetGroupArnRef: ref(context, "targets"),
      targetId: "10.20.0.9",
      port: 8080,
    }),
    read: async (context) => {
      const [{ TargetGroupArn = "" } = {}] = await groupsOf(context);
      const targets = await elb(context, "DescribeTargetHealth", "TargetHealthDescriptions", { TargetGroupArn });
      return targets.map(({ Target }) => Target);
    },
  },
  {
    kind: "elbv2.LBListener",
    unsearchable: "moto's tagging API does not list it",
    needs: withBalancer,
    fields: listener,
    change: () => ({ defaultAction: REDIRECT }),
    read: async (context) => (await listenersOf(context)).map((one) => typesOf(one, "DefaultActions")),
    idFromAws: true,
  },
  {
    kind: "elbv2.LBListenerRule",
    unsearchable: "moto's tagging API does not list it",
    needs: (context) => [...withBalancer(context), part(context, "elbv2.LBListener", "http", listener(context))],
    fields: (context) => ({
      ...tagged(context),
      listenerArnRef: ref(context, "http"),
      priority: 10,
      condition: [{ pathPattern: [{ values: ["/admin/*"] }] }],
      action: REFUSE,
    }),
    change: () => ({ action: REDIRECT }),
    read: async (context) => {
      const [{ ListenerArn = "" } = {}] = await listenersOf(context);
      const rules = await elb(context, "DescribeRules", "Rules", { ListenerArn });
      return rules.filter(({ Priority }) => Priority === "10").map((rule) => typesOf(rule, "Actions"));
    },
    idFromAws: true,
  },
  {
    kind: "route53.Zone",
    unsearchable: "moto's tagging API does not list it",
    fields: (context) => ({ tags: tagsOf(context), name: domainOf(context), comment: "ours" }),
    change: () => ({ comment: "theirs" }),
    read: async (context) => (await zonesOf(context)).map(({ Config }) => Config),
    idFromAws: true,
  },
  {
    kind: "route53.Record",
    needs: (context) => [object("route53.Zone", ref(context, "zone").name, { name: domainOf(context) })],
    fields: (context) => ({
      zoneIdRef: ref(context, "zone"),
      name: `www.${domainOf(context)}`,
      type: "A",
      ttl: 300,
      records: ["192.0.2.10"],
    }),
    change: () => ({ records: ["192.0.2.99"] }),
    read: async (context) => {
      const [zone] = await zonesOf(context);
      const records = await route53(context, `${String(zone?.Id).slice(1)}/rrset`, "ResourceRecordSet");
      return records.filter(({ Type }) => Type === "A").map(({ ResourceRecords }) => ResourceRecords);
    },
  },
  {
    kind: "route53.HealthCheck",
    unsearchable: "moto's tagging API does not list it",
    fields: (context) => ({
      tags: tagsOf(context),
      type: "HTTPS",
      fqdn: domainOf(context),
      port: 443,
      resourcePath: "/ready",
      failureThreshold: 3,
      requestInterval: 30,
    }),
    change: () => ({ resourcePath: "/other" }),
    read: async (context) =>
      (await route53(context, "healthcheck", "HealthCheck"))
        .map(({ HealthCheckConfig }) => HealthCheckConfig as Item)
        .filter((config) => config.FullyQualifiedDomainName === domainOf(context))
        .map(({ ResourcePath }) => ResourcePath),
    idFromAws: true,
  },
];
