import { LOOKALIKES } from './cases/lookalikes.js';
import { testCases } from './harness.js';

testCases(LOOKALIKES);
