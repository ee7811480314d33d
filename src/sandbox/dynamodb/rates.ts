import type { RateLimit } from "../rate-limits.ts";

const CONTROL_PLANE = {
  code: "ThrottlingException",
  message: "The rate of control plane requests made by this account is too high",
};
const READ = { code: "ThrottlingException", message: "Rate exceeded", perSecond: 10, burst: 10 };

/** D21, D22. The rates for each connection are fitted to the bursts of ACK 403. */
export const RATES = {
  mutations: { ...CONTROL_PLANE, bucket: "mutations", perSecond: 1, burst: 6 },
  tagWrites: { ...CONTROL_PLANE, bucket: "tag writes", perSecond: 5, burst: 5 },
  tagReads: { ...READ, bucket: "tag reads", perConnection: "unlimited" },
  timeToLiveReads: { ...READ, bucket: "TTL reads", perConnection: { burst: 4, perSecond: 0.5 } },
  backupReads: { ...READ, bucket: "backup reads", perConnection: { burst: 11, perSecond: 6 } },
} satisfies Record<string, RateLimit>;
