import { UNDISTURBED } from './cases/undisturbed.js';
import { testCases } from './harness.js';

testCases(UNDISTURBED);
