import { SECOND } from "../../model/clock.ts";
import type { Moment } from "../region-view.ts";
import type { Context } from "../service.ts";
import { limitExceeded } from "./errors.ts";
import { QUOTAS } from "./limits.ts";
import type { Capacity, Table } from "./state.ts";

// DynamoDB writes the instant differently in each of these messages, and clients parse them, so each form is kept.

/** "Friday, October 9, 2026 at 1:21:34 AM Coordinated Universal Time" */
function longDate(instant: number): string {
  const date = new Date(instant);
  const day = date.toLocaleDateString("en-US", { dateStyle: "full", timeZone: "UTC" });
  const hours = date.getUTCHours();
  return `${day} at ${hours % 12 || 12}${date.toISOString().slice(13, 19)} ${hours < 12 ? "AM" : "PM"} Coordinated Universal Time`;
}

/** "Sat Feb 23 03:07:45 UTC 2019" */
function javaDate(instant: number): string {
  const [weekday, day, month, year, time] = new Date(instant).toUTCString().replace(",", "").split(" ");
  return `${weekday} ${month} ${day} ${time} UTC ${year}`;
}

/** Those two forms drop the milliseconds, and a client that obeys them must not come back early. */
function nextWholeSecond(instant: number): number {
  return Math.ceil(instant / SECOND) * SECOND;
}

function endOfDay(instant: number, moment: Moment): number {
  const day = moment.scaled(QUOTAS.decreases.window);
  return day === 0 ? instant : (Math.floor(instant / day) + 1) * day;
}

export function decreasesToday({ decreases }: Capacity, moment: Moment): number {
  return decreases && moment.now < endOfDay(decreases.lastAt, moment) ? decreases.countThatDay : 0;
}

/** D13. */
export function spendDecrease(capacity: Capacity, moment: Moment): void {
  const { free, thenEvery } = QUOTAS.decreases;
  const count = decreasesToday(capacity, moment);
  const last = capacity.decreases?.lastAt ?? 0;
  const next = Math.min(last + moment.scaled(thenEvery), endOfDay(last, moment));
  if (count >= free && moment.now < next) {
    throw limitExceeded(
      `Provisioned throughput decreases are limited within a given UTC day. After the first ${free} decreases, each ` +
        `subsequent decrease in the same UTC day can be performed at most once every ${thenEvery / SECOND} seconds. ` +
        `Number of decreases today: ${count}. Last decrease at ${longDate(last)}. ` +
        `Next decrease can be made at ${longDate(nextWholeSecond(next))}`,
    );
  }
  capacity.decreases = { lastAt: moment.now, countThatDay: count + 1 };
}

function withinWindow(instants: readonly number[], window: number, moment: Moment): number[] {
  return instants.filter((instant) => moment.now < instant + moment.scaled(window));
}

/** D12. */
export function spendOnDemandSwitch({ spent }: Table, context: Context): void {
  const { window } = QUOTAS.onDemandSwitches;
  const allowed = context.quirks.onDemandSwitchesPerDay;
  const recent = withinWindow(spent.onDemandSwitches, window, context);
  if (recent.length >= allowed) {
    const next = (recent.at(-allowed) ?? context.now) + context.scaled(window);
    throw limitExceeded(
      `Update to PayPerRequest mode are limited to ${allowed === 1 ? "once" : `${allowed} times`} in 1 day(s). ` +
        `Last update at ${javaDate(recent.at(-1) ?? context.now)}. ` +
        `Next update can be made at ${javaDate(nextWholeSecond(next))}`,
    );
  }
  spent.onDemandSwitches = [...recent, context.now];
}

/** D14. Returns the changes that still count. */
export function checkClassQuota({ spent }: Table, moment: Moment, where = ""): number[] {
  const { free, window } = QUOTAS.tableClass;
  const recent = withinWindow(spent.tableClass, window, moment);
  if (recent.length >= free)
    throw limitExceeded(`${where}Updates to TableClass are limited to ${free} times in 30 day(s).`);
  return recent;
}

/** D14. The window does not roll: it opens with the first change. */
export function spendEncryptionChange({ spent }: Table, moment: Moment): void {
  const { free, window, thenEvery } = QUOTAS.encryption;
  const windowEnd = (spent.encryption[0] ?? 0) + moment.scaled(window);
  const changes = moment.now < windowEnd ? spent.encryption : [];
  const last = changes.at(-1) ?? 0;
  const next = Math.min(last + moment.scaled(thenEvery), windowEnd);
  if (changes.length >= free && moment.now < next) {
    throw limitExceeded(
      `Encryption mode changes are limited in the 24h window ending at ${new Date(windowEnd).toISOString()}. ` +
        `After the first ${free} change, each subsequent change in the same window can be performed at most once ` +
        `every ${thenEvery / SECOND} seconds. Number of updates today: ${changes.length}. ` +
        `Last change at ${new Date(last).toISOString()}. Next changes can be made at ${new Date(next).toISOString()}.`,
    );
  }
  spent.encryption = [...changes, moment.now];
}
