import unittest

from account import withdraw


class WithdrawTest(unittest.TestCase):
    def test_enough_money(self):
        self.assertEqual(withdraw(100, 30), 70)

    def test_overdraft(self):
        with self.assertRaises(ValueError):
            withdraw(20, 30)

    def test_small_overdraft(self):
        with self.assertRaises(ValueError):
            withdraw(500, 501)

    def test_whole_balance(self):
        self.assertEqual(withdraw(30, 30), 0)
