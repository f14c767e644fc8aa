"""The witness as receipts of edition 1 hold it. Only their replay asks for it, so nothing here may change."""
