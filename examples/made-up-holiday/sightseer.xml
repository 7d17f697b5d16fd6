<?xml version="1.0" encoding="UTF-8"?>
<utility_space>
  <objective index="0" name="holiday" type="objective">
    <issue index="1" name="Place" type="discrete">
      <item index="1" value="coast" evaluation="6"/>
      <item index="2" value="city" evaluation="10"/>
      <item index="3" value="mountains" evaluation="1"/>
      <item index="4" value="lake" evaluation="4"/>
    </issue>
    <issue index="2" name="Lodging" type="discrete">
      <item index="1" value="tent" evaluation="1"/>
      <item index="2" value="hostel" evaluation="2"/>
      <item index="3" value="hotel" evaluation="8"/>
    </issue>
    <issue index="3" name="Travel" type="discrete">
      <item index="1" value="train" evaluation="4"/>
      <item index="2" value="car" evaluation="5"/>
      <item index="3" value="bicycle" evaluation="1"/>
    </issue>
    <issue index="4" name="Nights" type="integer" lowerbound="3" upperbound="11">
      <evaluator ftype="linear" offset="1" slope="-0.125"/>
    </issue>
    <weight index="1" value="0.3"/>
    <weight index="2" value="0.4"/>
    <weight index="3" value="0.1"/>
    <weight index="4" value="0.2"/>
  </objective>
  <reservation value="0.25"/>
  <discount_factor value="0.9"/>
</utility_space>
