// Loaded into each plugin process of a test. It records the process's id, and makes its clock run as the sandbox's does.

const { appendFileSync } = require("node:fs");

const { pidFile, epoch, speed } = JSON.parse(process.env.TEST_PLUGIN);
appendFileSync(pidFile, `${process.pid}\n`);

const [now, elapsed, setTimer] = [Date.now, performance.now.bind(performance), setTimeout];
Date.now = () => Math.floor(epoch + (now() - epoch) * speed);
performance.now = () => elapsed() * speed;
globalThis.setTimeout = (callback, delay = 0, ...args) => setTimer(callback, delay / speed, ...args);
