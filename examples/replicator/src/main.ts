// The entry point of build/operator.mjs.
import { operator } from './operator.js';

await operator.run();
