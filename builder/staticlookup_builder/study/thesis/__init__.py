"""`builder study --protocol thesis`: Hansen 2022 as its published code runs it, where that differs from our studies."""
