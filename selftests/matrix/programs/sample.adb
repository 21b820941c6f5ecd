-- SPDX-License-Identifier: GPL-2.0-only
with Ada.Containers.Ordered_Maps;
with Ada.Text_IO;

procedure Sample is
   package Maps is new Ada.Containers.Ordered_Maps (Integer, Integer);
   Counts : Maps.Map;

   function Scramble (N : Integer) return Integer is (N * N mod 23);
begin
   for N in 1 .. 20 loop
      Counts.Include (Scramble (N), N);
   end loop;
   for Count of Counts loop
      Ada.Text_IO.Put_Line (Integer'Image (Count));
   end loop;
end Sample;
