import { COMPARISONS } from './cases/comparisons.js';
import { testCases } from './harness.js';

testCases(COMPARISONS);
