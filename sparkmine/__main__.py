from sparkmine.cli import as_program

as_program()
